# A lost shield spills what it was attracting, and a new one brings it back.
level: attract_chase.wire
steps:
  - coin.origin = (0, 300, 0)
  - sonic.shielded = true
  - tick
  - sonic.shielded = false
  - tick
  - expect: ring == none && all(SpilledRing)[0].origin == (362, 0, 0)
  - expect: coin == none && all(SpilledCoin)[0].origin == (0, 262, 0)
  - expect: all(Spilled).all(|p| p.tracer == none && p.fuse == 280t)
  - tick
  - expect: all(Spilled).len() == 2
  - sonic.shielded = true
  - tick
  - expect: all(Spilled).is_empty()
  - expect: all(Coin)[0].tracer == sonic && all(Coin)[0].origin == (0, 262, 0)
  - tick
  - expect: within(Ring, (324, 0, 0), 0).len() == 1
