# What a blow sets off. The golden trace holds every sound and particle, in order.
level: stencil_switch.wire
steps:
  - expect: crystal.action_cooldown == 0
  - strike(steel, "BeetleHorn")
  - tick
  - expect trace "(40, 0.5, 0)"
  - expect: steel.lever == -100 && steel.action_cooldown == 30 && mine_frozen
  # One switch turns the others off. An activation flag is never cleared.
  - beemerang.origin = wooden.origin
  - tick
  - expect trace "WoodHit"
  - expect: wooden.hit && wooden.lever == -60 && beemerang.hit
  - expect: steel.hit == false && steel.lever == 0 && mine_frozen
  - strike(wooden, "BeetleHorn")
  - tick
  - expect trace "IceMelt"
  - expect: wooden.hit == false && wooden.lever == 0 && cave_switch_used
  # A switch with no model makes no click.
  - spawn StencilSwitch { name = "bare", origin = (0, 0, -40) }
  - strike(all(StencilSwitch)[3], "BeetleHorn")
  - tick
  - expect trace "Freeze"
