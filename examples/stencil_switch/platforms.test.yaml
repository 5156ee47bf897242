# Platforms nearer than 1.85 * 5 = 9.25 freeze. The map skips its first tick.
level: stencil_switch.wire
set: { pond_frozen: true }
steps:
  - tick
  - expect: area.stencilid == -1 && !floe.frozen
  - tick
  - expect: area.stencilid == crystal.id && floe.frozen
  - floe.origin.x = 9.25
  - tick
  - expect: floe.frozen == false
  - floe.origin.x = 9.249
  - tick
  - expect: floe.frozen
  - crystal.turn(false)
  - tick
  - expect: floe.frozen == false
