level: junctions.wire
steps:
  # A point is not passed while the track ends there.
  - fire tram; fire reroute
  - tick 1.5s
  - expect tram.origin.x == 100 && passed.frags == 0
  - tick 1s
  - fire tram
  - tick 1.5s
  - expect tram.origin.x == 200 && passed.frags == 1
  - do tram.Reverse
  - tick 1.5s
  - do tram.Reverse
  - tick 1.5s
  - expect tram.origin.x == 0 && passed.frags == 2 && home.frags == 1
  - fire tram
  - tick 3s
  - fire table
  - tick 1.5s
  - fire tram; fire cart
  - tick 4s
  - expect tram.origin == (300, 0, -150) && cart.origin == (200, 0, -150)
