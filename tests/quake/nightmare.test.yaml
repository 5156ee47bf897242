level: monsters.ent
set: { skill: 3 }
steps:
  - expect: not_easy != none && not_normal != none && not_hard == none
  - do rune.Touch
  - expect: boss.health == 3
