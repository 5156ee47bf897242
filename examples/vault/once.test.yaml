# The plate works once, and only for a player.
level: vault.wire
steps:
  - hero.paused = true
  - spawn Entity { origin = plate.origin, shape = sphere(1) }
  - tick: 1s
  - expect: gate in Closed
  - hero.paused = false
  - until: vault_opened
  - fire gate.Close
  - hero.origin = (0, 0, 0)
  - tick
  - hero.origin = plate.origin
  - tick: 1s
  - expect: gate in Closed
