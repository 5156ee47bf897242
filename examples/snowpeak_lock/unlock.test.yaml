# From the front, with the key: Open, 3 and 6 ticks of Fall, Land, and through.
level: snowpeak_lock.wire
steps:
  - expect: 1s == 30t
  - expect: lock in Wait && get_key(lock, "status") == "0"
  - do: TakeKey
  - do: TryDoor
  - expect: lock in Wait && get_key(lock, "status") == "2" && door in Unlocking
  - tick
  - expect: lock in Open
  - tick: 19
  - expect: lock in Open
  - tick
  - expect: lock in Fall.Drop && lock.origin == (0, 24, 10)
  # Gravity comes before the move: 24 - 6 - 12 - 18.
  - tick: 2
  - expect: lock in Fall.Drop && lock.origin.y == 6
  - tick
  - expect: lock in Fall.Bounce && lock.origin == (0, -12, 10)
  # -12 + 16 + 10 + 4 - 2 - 8, and then - 14.
  - tick: 5
  - expect: lock in Fall.Bounce && lock.origin == (0, 8, 30)
  - tick
  - expect: lock in Land.Tilt && lock.origin == (0, -6, 34)
  - tick
  - expect: lock.tilt == 0x110
  # 6 * 0x110 + 15 * 0x2C0
  - tick: 5
  - expect: lock.tilt == 12192 && lock.status == UnlockPass && !through
  - tick
  - expect: lock in Land.Rest && lock.tilt == 0x4000
  - expect: get_key(lock, "status") == "3" && through
