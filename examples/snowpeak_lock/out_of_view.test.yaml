# Out of view the lock stands still, whatever it is doing.
level: snowpeak_lock.wire
steps:
  - do: TakeKey
  - do: LookAway
  - do: TryDoor
  - tick: 1s
  - expect: lock in Wait
  - do: LookBack
  - tick: 11
  - do: LookAway
  - tick: 1s
  - do: LookBack
  - tick: 9
  - expect: lock in Open
  - tick: 2
  - do: LookAway
  - tick: 1s
  - expect: lock in Fall.Drop && lock.origin.y == 18
  - do: LookBack
  - until: through
