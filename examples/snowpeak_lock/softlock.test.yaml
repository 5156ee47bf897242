# From behind, the lock drops past the missing floor and the door waits for ever.
level: snowpeak_lock.wire
steps:
  - verify: violated
  - do: TakeKey
  - do: ChangeSides
  - do: TryDoor
  - tick: 10s
  # 24 - 6 * (1 + ... + 9) is the first height at or below the void.
  - expect: lock in Fall.Drop && lock.origin == (0, -246, 10)
  - expect: lock.status == UnlockPass && door in Unlocking && !through
  # The void starts at -200 exactly.
  - lock.origin.y = -200
  - tick
  - expect: lock.origin.y == -200
  - lock.origin.y = -199.5
  - tick
  - expect: lock.origin.y == -259.5
