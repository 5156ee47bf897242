# The fall is simulated, so it works from any height. The floors are at 0, and then at -1.
level: snowpeak_lock.wire
steps:
  - do: TakeKey
  - do: TryDoor
  - until: lock in Fall
  - lock.origin.y = 6.5
  - tick
  - expect: lock in Fall.Drop && lock.origin.y == 0.5
  - lock.origin.y = 12
  - tick
  - expect: lock in Fall.Bounce && lock.origin.y == 0
  - tick: 5
  - lock.origin.y = 13.5
  - tick
  - expect: lock in Fall.Bounce && lock.origin.y == -0.5
  - lock.origin.y = 19
  - tick
  - expect: lock in Land && lock.origin.y == -1
