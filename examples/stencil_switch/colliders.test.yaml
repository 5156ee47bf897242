# Only a switch with a model loses its colliders, and its pusher goes with them.
level: stencil_switch.wire
steps:
  - spawn StencilSwitch { name = "bare", origin = (0, 0, -40), no_colliders = true }
  - spawn StencilSwitch { name = "gem", origin = (0, 0, -80), no_colliders = true, model = SwitchCrystal }
  - expect trace "disable_model_collider"
  - tick: 5
  - expect: all(StencilSwitch)[4].has_pusher
  - tick
  - expect: all(StencilSwitch)[4].shape == none && !all(StencilSwitch)[4].has_pusher
  - expect: all(StencilSwitch)[3].shape != none && all(StencilSwitch)[3].has_pusher
