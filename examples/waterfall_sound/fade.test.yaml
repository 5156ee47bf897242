level: waterfall_sound.wire
steps:
  - expect: 1s == 30t
  # Nearest first: puddle -4, spring 19, basin 64. The trickle, at 396, is one too many.
  - wilson.origin = (10, 0, 0)
  - expect: all(Pool).map(|p| grotto.remoteness(p, wilson)) == [19.0, -4, 64, 396]
  - tick: 5
  - expect: all(Emitter)[0].pool == puddle && all(Emitter)[1].pool == spring && all(Emitter)[2].pool == basin
  # Now it is trickle -4, basin 64, puddle 396. Two emitters keep their pools.
  - wilson.origin = (30, 0, 0)
  - tick: 5
  - expect: all(Emitter)[0].pool == puddle && all(Emitter)[2].pool == basin
  - expect: all(Emitter)[1].pool == trickle && all(Emitter)[1].volume == 1
  # The third goes from 1 down to 0.05 in 6 ticks, moves, and comes up to 0.8 in 6 more.
  - tick: 3
  - expect: abs(all(Emitter)[1].volume - 0.525) < 1e-9
  - tick: 2
  - expect: all(Emitter)[1].origin == spring.origin
  - tick
  - expect: abs(all(Emitter)[1].volume - 0.05) < 1e-9 && all(Emitter)[1].origin == trickle.origin
  - tick: 3
  - expect: abs(all(Emitter)[1].volume - 0.425) < 1e-9
  - tick: 3
  - expect: abs(all(Emitter)[1].volume - 0.8) < 1e-9 && all(Emitter)[1] in Playing.Steady
  - expect: all(Emitter)[0].volume == 0.8 && all(Emitter)[2].volume == 1
