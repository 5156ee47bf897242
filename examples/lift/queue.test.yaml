# Calls are served in order, and each only once. A button works only from its own landing.
level: lift.wire
set: { landing: 1 }
steps:
  - expect: all(CallButton).map(|b| b.floor) == [0, 1, 2]
  - fire button_2.Press
  - expect: lift.calls.is_empty()
  - fire lift.Call(2)
  - do: button_1.Press
  - fire lift.Call(2)
  - expect: lift.calls == [2, 1]
  - trace: "off"
  - until: door_2 in Opened
  - expect: door_1 in Closed && button_1.pressed
  - until: door_1 in Opened
  - trace: "on"
  - expect: cabin.origin == (0, 0, 4)
  - until: lift in Idle
  - expect: lift.calls.is_empty() && !button_1.pressed
