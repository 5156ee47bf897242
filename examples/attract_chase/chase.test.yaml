level: attract_chase.wire
steps:
  # Without a shield nothing moves.
  - tick
  - expect: ring.origin == (400, 0, 0) && ring.tracer == none && ring.flags == NoClipHeight
  # The range is 512, edge included.
  - sonic.origin = (-112.5, 0, 0)
  - wall.solid = false
  - sonic.shielded = true
  - tick
  - expect: ring.tracer == none
  - sonic.origin = (-112, 0, 0)
  - tick
  - expect: ring.tracer == sonic && ring.origin == (362, 0, 0) && ring.flags == NoClip
  # A chase goes on beyond that range.
  - sonic.origin = (-1000, 0, 0)
  - tick
  - expect: ring.origin == (324, 0, 0)
  # 38 along a 3-4-5 triangle.
  - sonic.origin = (324, 300, 400)
  - tick
  - expect: distance(ring.origin, (324, 22.8, 30.4)) < 1e-9
  # A step that would overshoot ends on the player.
  - ring.origin = (324, 300, 439)
  - tick
  - expect: ring.origin == (324, 300, 401)
  - tick
  - expect: ring.origin == sonic.origin
