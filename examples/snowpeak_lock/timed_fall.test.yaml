# With no floor under it, Fall still takes its 3 and 6 ticks.
level: snowpeak_lock.wire
set: { fix: TimedFall }
steps:
  - verify: proved
  - do: TakeKey
  - do: ChangeSides
  - do: TryDoor
  - until: lock in Fall
  - tick: 2
  - expect: lock in Fall.Drop
  - tick
  - expect: lock in Fall.Bounce
  - tick: 5
  - expect: lock in Fall.Bounce
  - tick
  - expect: lock in Land
  - until: through
  - expect: now == 37t
