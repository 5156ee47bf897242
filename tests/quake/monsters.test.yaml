level: monsters.ent
set: { skill: 0 }
steps:
  - expect: not_easy == none && not_normal != none && not_hard != none
  - fire ogre by player
  - fire ogre.Damage(199) by player
  - expect: ogre in Awake
  - fire ogre.Damage(1) by player
  - fire ogre.Damage(1) by player
  - expect: ogre in Dead && deaths.count == 99
  # Small blows do not add up on a zombie.
  - fire zombie.Damage(59) by player
  - fire zombie.Damage(59) by player
  - expect: zombie in Alive
  - fire zombie.Damage(60) by player
  - expect: deaths.count == 98
  # On easy one bolt kills the boss, once both poles are out.
  - do rune.Touch
  - fire bolt
  - expect: runes == 2 && boss in Awake
  - tick: 2s
  - fire "poles"
  - tick: 1s
  - fire bolt
  - tick: 2s
  - expect: boss == none && deaths.count == 97
