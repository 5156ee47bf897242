# The ice grows by a tenth of what is left each tick, towards a scale of 10, and shrinks the same way.
level: stencil_switch.wire
steps:
  - strike(crystal, "BeetleHorn")
  - tick
  - expect: crystal.hit && crystal.ice?.origin == (0, -999, 0) && area.stencilid == -1
  - tick
  - expect: crystal.ice?.scale == 1 && crystal.ice?.shape == sphere(0.8) && crystal.ice?.origin == crystal.origin
  # Half the length of (1, 1, 1).
  - expect: area.stencilid == crystal.id && abs(area.ice_radius - 0.8660254) < 1e-6
  # The seedling's edge is 5.5 away. 8 * (1 - 0.9^n) is 5.49 for n = 11, and 5.74 for n = 12.
  # A body is in the ice from the tick after it is first touched.
  - trace: "off"
  - tick: 11
  - trace: "on"
  - expect: seedling.inice == false
  - tick
  - expect: seedling.inice && !crystal.inice
  # Now n = 14 and the scale is 7.7123.
  - strike(crystal, "BeetleHorn")
  - tick
  - expect: crystal.hit == false && abs(area.ice_radius - 6.67906) < 1e-4
  - tick
  - expect: abs((crystal.ice?.scale ?? 0) - 7.7123 * 0.9) < 1e-4 && crystal.ice?.origin == (0, -999, 0)
  - expect: area.stencilid == -1 && abs(area.ice_radius - 6.67906 * 0.95) < 1e-4
  - expect: seedling.inice == false
