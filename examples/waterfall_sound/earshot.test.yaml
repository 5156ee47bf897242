level: waterfall_sound.wire
steps:
  - expect: grotto.debug_string() == "large 2, small 2, active 0" && all(Emitter).len() == 3
  # 41 * 41 - 9 * 9 is 1600, which is just too far.
  - wilson.origin = (-41, 0, 0)
  - tick: 5
  - expect: grotto.debug_string() == "large 2, small 2, active 0"
  - wilson.origin = (-40.99, 0, 0)
  - tick: 4
  - expect: all(Emitter)[0] in Silent
  # A silent emitter starts at once, at full volume.
  - tick
  - expect: all(Emitter)[0] in Playing.Steady && all(Emitter)[0].pool == spring && all(Emitter)[0].volume == 1
  - wilson.origin = (-25, 0, 0)
  - tick: 5
  - expect: all(Emitter)[1].origin == (10, 0, 0) && all(Emitter)[1].volume == 0.8
  - expect: grotto.debug_string() == "large 2, small 2, active 2"
  # An emitter with no pool falls silent.
  - wilson.origin = (-100, 0, 0)
  - tick: 5
  - expect: all(Emitter).all(|e| e in Silent && e.pool == none)
