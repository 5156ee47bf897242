level: compare.wire
steps:
  - fire test
  - do knob.Press
  - tick 5s
  - expect failed.frags == 1 && less.frags == 1 && unequal.frags == 1 && passed.frags == 0 && pressed.frags == 0
  - fire count; fire test
  - do knob.Press
  - tick 5s
  - expect passed.frags == 1 && equal.frags == 1 && unequal.frags == 1 && pressed.frags == 1
  - fire count; fire test
  - expect passed.frags == 2 && greater.frags == 1 && unequal.frags == 2 && failed.frags == 1
  - fire lost
  - expect missing.frags == 1 && passed.frags == 2
