# From the ground to the top.
level: lift.wire
steps:
  - do: button_0.Press
  - until: door_0 in Opened
  - expect: now == 11t && button_0.pressed
  - do: StepIn
  - do
  - do: Choose(2)
  - tick: 19
  - expect: door_0 in Opened
  - tick
  - expect: door_0 in Closed && !button_0.pressed && lift in Travelling
  # Two storeys of 4, at 2 a second.
  - trace: "off"
  - tick: 39
  - trace: "on"
  - expect: lift.floor == 0 && door_2 in Closed
  - tick
  - expect: cabin.origin == (0, 0, 8) && door_2 in Opening
  - tick: 1s
  - do: StepOut
  - expect: landing == 2
