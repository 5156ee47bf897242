level: stencil_switch.wire
steps:
  - pause = true
  - strike(crystal, "BeetleHorn")
  - tick
  - pause = false; minipause = true
  - expect: crystal.hit == false
  - strike(crystal, "BeetleHorn")
  - tick
  - minipause = false; message = true
  - expect: crystal.hit == false
  - strike(crystal, "BeetleHorn")
  - tick
  - message = false
  - expect: crystal.hit == false
  - strike(crystal, "Stomp")
  - tick
  - expect: crystal.hit == false
  # Each of the four blows toggles it.
  - strike(crystal, "BeetleHorn")
  - tick
  - expect: crystal.hit
  - strike(crystal, "BeetleDash")
  - tick
  - expect: crystal.hit == false
  - strike(crystal, "Icefall")
  - tick
  - expect: crystal.hit
  - strike(crystal, "Icecle")
  - tick
  - expect: crystal.hit == false
  # Two blows in one tick count, and a third does not.
  - for i in 0..3 { strike(crystal, "Icecle") }
  - tick
  - expect: crystal.collisions == 2 && !crystal.hit
  - tick
  - expect: crystal.collisions == 0
  # The beemerang needs no tag, but it has to touch.
  - beemerang.origin = (0, 1.01, 0)
  - tick
  - expect: crystal.hit == false
  - beemerang.origin = (0, 1, 0)
  - tick
  - expect: crystal.hit
