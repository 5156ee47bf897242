level: firing.ent
mode: deathmatch
steps:
  - do gun.Touch
  - tick: 29s
  - expect: gun in Taken
  - tick: 1s
  - do gun.Touch
  - expect: tally.count == 98
