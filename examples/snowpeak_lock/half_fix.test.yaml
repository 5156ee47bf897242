# The lock finds the floor once, then bounces through the door to where there is none.
level: snowpeak_lock.wire
set: { fix: HalfFix }
steps:
  - verify: violated
  - do: TakeKey
  - do: ChangeSides
  - do: TryDoor
  - until: lock in Fall.Bounce
  - expect: lock.origin == (0, -12, -10)
  - tick: 10s
  - expect: lock in Fall.Bounce && lock.origin.z > 0 && !through
