# The player may be missing, or replaced.
level: waterfall_sound.wire
steps:
  - wilson.origin = (10, 0, 0)
  - tick: 5
  - expect: grotto.listener == wilson && grotto.debug_string() == "large 2, small 2, active 3"
  - remove wilson
  - tick: 5
  - expect: grotto.debug_string() == "large 2, small 2, active 0"
  - spawn Player { name = "willow", origin = (-35, 0, 0) }
  - tick: 5
  - expect: grotto.listener?.name == "willow" && grotto.debug_string() == "large 2, small 2, active 1"
