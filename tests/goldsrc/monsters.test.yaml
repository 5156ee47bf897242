level: monsters.wire
steps:
  - fire guard.Damage(10) by player
  - expect hurt.frags == 0
  - fire guard.Damage(10) by player
  - fire guard.Damage(10) by player
  - expect hurt.frags == 1 && guard in Alive
  - do scout.Alert
  - do boss.Damage(10000)
  - expect seen.frags == 1 && slain.frags == 1 && boss in Dead
  # A sequence whose actor is dead never ends, and a speaker is deaf while it speaks.
  - fire wave
  - fire haunt
  - fire speech
  - tick 2s
  - fire speech
  - tick 2s
  - expect waved.frags == 1 && wave == none && haunt in Playing && spoken.frags == 1
  - fire nest
  - tick 10s
  - expect born.frags == 2 && find("crab").len() == 2
  - fire "crab".Damage(100) by player
  - tick 10s
  - expect born.frags == 3 && nest in Spent
