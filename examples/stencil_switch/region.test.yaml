# Leaving the region keeps the saved flags and clears the regional one.
level: stencil_switch.wire
steps:
  - strike(crystal, "BeetleHorn")
  - strike(wooden, "BeetleHorn")
  - tick
  - expect: pond_frozen && cave_switch_used && wooden.hit && !crystal.hit
  - reenter()
  - tick
  - expect: crystal.hit && !cave_switch_used && wooden != none && !wooden.hit
  # A switch needs its required flag, and must not have its limiting one.
  - cave_found = false
  - reenter()
  - tick
  - expect: wooden == none
  - cave_found = true; cave_cleared = true
  - reenter()
  - tick
  - expect: wooden == none
