level: movers.ent
steps:
  # A button fires on arriving: 20 units at 40 a second.
  - do button.Press
  - tick: 29
  - expect: button_fired.count == 100
  - tick: 1
  - expect: button_fired.count == 99
  - fire button
  - tick: 1.5s
  - expect: button in Closed && button_fired.count == 99
  # One with health must be shot. A move of no length still takes 0.1 seconds.
  - fire mark.Touch by player
  - expect: mark in Closed
  - fire mark.Damage(5) by player
  - tick: 0.1s
  - expect: mark_fired.count == 99
  - tick: 10s
  - expect: mark in Open
  # A named lift waits at the top for a use.
  - expect: lift in Held
  - fire lift
  - tick: 1s
  - expect: lift.origin == (0, 0, -150)
  - do lift.Touch
  - tick: 4s
  - expect: lift in Closing && lift.origin == (0, 0, 0)
  # A train puts its low corner on each stop.
  - expect: cart.origin == (-10, -10, -10)
  - fire cart
  - tick: 1s
  - expect: cart.origin == (90, -10, -10)
  - tick: 2.5s
  - expect: cart in Stopped && cart.origin == (90, 40, -10)
