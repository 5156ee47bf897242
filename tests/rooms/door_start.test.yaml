level: things.wire
steps:
  - expect hatch in Opened && shutter in Closed && stuck in Down
  # Of two ways to a room, the first is taken.
  - do Walk(cellar)
  - expect here == cellar
