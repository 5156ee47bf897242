level: monsters.ent
set: { skill: 3 }
steps:
  - expect: not_easy != none && not_normal != none && not_hard == none
  - do rune.Touch
  - expect: boss.health == 3
  # A second bolt at the same moment is lost. A later one counts, and keeps the poles out.
  - fire "poles"
  - tick: 1s
  - fire bolt
  - fire bolt
  - expect: boss.health == 2
  - tick: 0.75s
  - fire bolt
  - tick: 0.75s
  - fire bolt
  - expect: boss in Dying
  # A use makes him whole, even then.
  - fire boss
  - tick: 3s
  - expect: boss.health == 3 && deaths.count == 100
