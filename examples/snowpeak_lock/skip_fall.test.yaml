# Land follows Open, so the lock tilts in mid-air and the door opens 9 ticks early.
level: snowpeak_lock.wire
set: { fix: SkipFall }
steps:
  - verify: proved
  - do: TakeKey
  - do: ChangeSides
  - do: TryDoor
  - tick: 21
  - expect: lock in Land && lock.origin.y == 24
  - until: through
  - expect: now == 28t
