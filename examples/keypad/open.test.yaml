# A wrong code sounds the alarm. Once that is over, the right one opens the vault.
level: keypad.wire
steps:
  - tick: 0.5s
  - do: key1.Press
  - do: key2.Press
  - do: key3.Press
  - expect: keypad in Locked
  - tick: 3s
  - do: key3.Press
  - do: key1.Press
  - do: key2.Press
  - tick: 1.5s
  - expect: vault in Open
