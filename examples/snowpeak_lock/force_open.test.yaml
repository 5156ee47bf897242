# The door opens on the first tick, and the lock is lost unseen.
level: snowpeak_lock.wire
set: { fix: ForceOpen }
steps:
  - verify: proved
  - do: TakeKey
  - do: ChangeSides
  - do: TryDoor
  - tick
  - expect: lock in Open && through
