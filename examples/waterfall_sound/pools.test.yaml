# Pools come and go.
level: waterfall_sound.wire
steps:
  - wilson.origin = (10, 0, 0)
  - tick: 5
  - remove puddle
  - expect: grotto.debug_string() == "large 2, small 1, active 3"
  - tick: 5
  - expect: all(Emitter)[0].pool == trickle && all(Emitter)[0] in Playing.Moving
  # A second announcement changes nothing.
  - emit world.OnRegisterPool(basin, false)
  - expect: grotto.debug_string() == "large 2, small 1, active 3"
  # A new, nearer pool takes the emitter in mid-fade, and the fade starts again from there.
  - spawn Pool { name = "lake", origin = (10, 0, 0), radius = 20 }
  - expect: grotto.debug_string() == "large 3, small 1, active 3"
  - tick: 5
  - expect: all(Emitter)[0].pool?.name == "lake"
  - tick: 12
  - expect: all(Emitter)[0].origin == (10, 0, 0) && abs(all(Emitter)[0].volume - 1) < 1e-9
  # A pool that is no longer tracked is not heard, and the golden trace shows no Forget when it goes.
  - grotto.stop_tracking(basin)
  - tick: 3
  - expect: all(Emitter)[2].pool == trickle
  - remove basin
