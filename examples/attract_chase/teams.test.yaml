# Only its own team attracts a team ring, spilled or not.
level: attract_chase.wire
steps:
  - sonic.origin = (0, -1900, 0)
  - sonic.shielded = true
  - tick
  - expect: red_ring.tracer == none
  - knuckles.origin = (0, -1800, 0)
  - knuckles.shielded = true
  - tick
  - expect: red_ring.tracer == knuckles && red_ring.origin == (0, -1962, 0)
  - knuckles.shielded = false
  - tick: 3
  - expect: all(SpilledRing).len() == 1 && all(SpilledRing)[0].team == Red
  - knuckles.shielded = true
  - tick
  - expect: all(SpilledRing).is_empty() && all(Ring).count(|r| r.team == Red) == 1
