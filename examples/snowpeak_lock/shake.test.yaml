# Without the key: 30 ticks at the knob, two rattles, and back to Wait.
level: snowpeak_lock.wire
steps:
  - do: TryDoor
  - expect: get_key(lock, "status") == "1" && door in Shut
  - tick
  - expect: lock in Shake.Grab
  - tick: 29
  - expect: lock in Shake.Grab
  - tick
  - expect trace "rattle"
  - expect: lock in Shake.Rattle
  - tick: 4
  - expect trace "rattle"
  - tick: 3
  - expect: lock in Shake.Rattle
  - tick
  - expect: lock in Wait && lock.status == Locked
  - tick: 1s
  - expect: lock in Wait && !through
