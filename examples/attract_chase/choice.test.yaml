# The nearest player who is shielded, alive and in sight.
level: attract_chase.wire
steps:
  - ring.speed = 0
  - knuckles.origin = (100, 0, 0)
  - sonic.shielded = true
  - tick
  - expect: ring.tracer == sonic
  - knuckles.shielded = true
  - tick
  - expect: ring.tracer == knuckles
  - knuckles.health = 0
  - tick
  - expect: ring.tracer == sonic
  - knuckles.health = 1
  - knuckles.origin = (400, 200, 0)
  - wall.origin = (400, 100, 0)
  - tick
  - expect: ring.tracer == sonic
  - wall.solid = false
  - tick
  - expect: ring.tracer == knuckles
