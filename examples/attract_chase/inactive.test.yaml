# Under the NiGHTS pull, or without health, a pickup does nothing at all.
level: attract_chase.wire
steps:
  - spawn SpilledCoin { health = 0 }
  - sonic.shielded = true
  - ring.flags |= NightsPull
  - tick
  - expect: ring.tracer == none && all(SpilledCoin).len() == 1
  - ring.flags &= ~Flags.NightsPull
  - ring.health = 0
  - tick
  - expect: ring.tracer == none
  - ring.health = 1
  - tick
  - expect: ring.tracer == sonic
  - ring.flags |= NightsPull
  - sonic.shielded = false
  - tick
  - expect: ring != none && ring.origin.x == 362
