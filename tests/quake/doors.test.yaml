level: doors.ent
steps:
  # A door fires as it sets off, takes a second for 100 units, and waits for 3.
  - fire gate.Touch by player
  - expect: gate in Closed
  - fire gate
  - expect: gate_fired.count == 99
  - tick: 1s
  - expect: gate in Open && gate.origin == (0, 0, 100)
  # A use while it is open only starts the wait again.
  - tick: 2s
  - fire gate
  - tick: 179
  - expect: gate in Open && gate_fired.count == 99
  - tick: 1
  - expect: gate in Closing
  # It turns back from where it is.
  - tick: 0.5s
  - fire gate
  - tick: 0.5s
  - expect: gate in Open && gate_fired.count == 98
  # Doors that touch open together.
  - 'do #4.Touch'
  - tick: 0.5s
  - expect: 'get_key(#3, "origin") == "0 50 0" && get_key(#4, "origin") == "0 -50 0"'
  # A locked door uses up its key, and stays open.
  - fire vault.Touch by player
  - expect: vault in Closed
  - do key.Touch
  - expect: keys_held == Keys.Silver && key_fired.count == 99
  - do vault.Touch
  - tick: 10s
  - expect: vault in Open && keys_held == 0
  # A door that starts open and toggles.
  - expect: hatch.origin == (100, 0, 0)
  - fire hatch
  - tick: 10s
  - expect: hatch.origin == (0, 0, 0)
  - fire hatch
  - tick: 1s
  - expect: hatch.origin == (100, 0, 0)
  # A secret door steps to its right, slides, and comes back.
  - fire panel.Damage(1) by player
  - tick: 0.5s
  - expect: panel.origin == (25, 0, 0)
  - tick: 2s
  - expect: panel.origin == (25, 50, 0)
  - tick: 7.5s
  - expect: panel in Closed && panel.origin == (0, 0, 0)
