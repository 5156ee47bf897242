level: stencil_switch.wire
set: { cart_lit: true }
steps:
  - expect: 1s == 60t
  - expect: crystal.has_pusher && !steel.has_pusher && !wooden.has_pusher && !lantern.has_pusher
  - expect: crystal.always_active && crystal.active_on_pause && crystal.no_interact
  - expect: lantern.hit && lantern.start_position == (120, 2, 0)
  # The player's feeler finds other bodies, but no switch.
  - feeler.origin = steel.origin
  - tick
  - expect: feeler.blocked == false
  - feeler.origin = seedling.origin
  - tick
  - expect: feeler.blocked
  # The lantern rides on the cart, and takes its ice along, even in a pause.
  - pause = true
  - cart.origin.z = 7
  - feeler.origin.y = 9
  - expect: lantern.origin == (120, 2, 7)
  - tick
  - expect: lantern.ice?.origin == (120, 2, 7) && !feeler.blocked
  # Its colliders go after 6 ticks.
  - tick: 2
  - expect: lantern.shape != none
  - tick
  - expect: lantern.shape == none
