# A chase ends when the player is out of sight, dead or gone. NoClipHeight does not come back.
level: attract_chase.wire
steps:
  - expect: wall.shape.mins == (-10, -50, -50) && wall.shape.maxs == (10, 50, 50)
  - sonic.shielded = true
  - tick
  - expect: ring.origin.x == 362
  - sonic.origin = (-120, 0, 0)
  - tick
  - expect: ring.tracer == none && ring.flags == 0 && ring.origin.x == 362
  - sonic.origin = (0, 0, 0)
  - tick
  - expect: ring.tracer == sonic && ring.flags == NoClip
  - sonic.health = 0
  - tick
  - expect: ring.tracer == none && ring.flags == 0 && ring.origin.x == 324
  - sonic.health = 1
  - tick
  - expect: ring.tracer == sonic
  - remove sonic
  - tick
  - expect: ring.flags == 0 && ring.origin.x == 286
