# The way that the mapper meant.
level: lockdown.map
steps:
  - tick: 0.5s
  - do: breaker.Press
  - do: plunger.Press
  - tick: 2.5s
  - expect: blast_door in Open && blast_door.origin == (0, 0, 120)
