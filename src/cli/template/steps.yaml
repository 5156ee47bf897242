steps:
  - expect: door in Closed
  - do: button.Press
  - tick: 0.5s
  - expect: door in Opening
  - until: won
  - expect: now == 1.5s
