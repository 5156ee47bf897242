level: movers.wire
steps:
  - do lever.Press
  - tick 0.5s
  - expect lever.angles == (0, 45, 0) && pulls.frags == 1
  - tick 1.5s
  - expect lever.angles == (0, 0, 0) && lever in Out
  # A named platform waits at the top, and afterwards rises when it is stepped on.
  - fire lift
  - tick 1s
  - expect lift.origin.z == -150
  - do lift.Touch
  - tick 1s
  - expect lift.origin.z == 0
  - tick 4s
  - expect lift.origin.z == -150
  - fire hoist
  - tick 10s
  - expect hoist.origin.z == -300
  - fire hoist
  - tick 10s
  - expect hoist.origin.z == 0
  - do wheel.Press
  - expect hatch.origin == (32, 0, 0)
  # Facing along x from the side of positive y, the player pushes the door clockwise.
  - player.origin = (0, 32, 0)
  - fire swing by player
  - fire pool
  - tick 1s
  - expect swing.angles == (0, -90, 0) && pool.origin == (0, 0, -50)
  - for door in all(func_door) { fire door.Touch by player }
  - tick 3s
  - expect shuts.frags == 1
  - fire mark.Press by player
  - expect shots.frags == 0
  - fire mark.Damage(1) by player
  - expect shots.frags == 1
