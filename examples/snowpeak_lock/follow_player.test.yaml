# Wait moves the lock before it can open, so looking away first does not defeat the fix.
level: snowpeak_lock.wire
set: { fix: FollowPlayer }
steps:
  - verify: proved
  - do: TakeKey
  - do: LookAway
  - do: ChangeSides
  - do: TryDoor
  - do: LookBack
  - tick
  - expect: lock in Open && lock.origin.z == -10
  - until: through
  - expect: now == 37t && lock.origin == (0, -6, -34)
