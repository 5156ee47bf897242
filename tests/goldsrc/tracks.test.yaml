level: tracks.wire
steps:
  - expect tram.origin == (0, 0, 4)
  - fire tram.Use(On)
  - tick 0.4s
  - do tram.Press
  - tick 1s
  - expect tram.origin == (40, 0, 4) && passed.frags == 0
  # The switch leads to the siding, whose next point is closed.
  - fire t2
  - fire tram
  - tick 0.6s
  - expect passed.frags == 1 && ended.frags == 0
  - tick 0.5s
  - expect tram.origin == (100, 50, 4) && ended.frags == 1 && tram in Standing
  - fire closed.Use(On)
  - fire tram
  - tick 1s
  - expect tram.origin == (100, 150, 4)
