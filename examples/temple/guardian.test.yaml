# The guardian takes up the attack that it broke off, and throws out a player who stands still.
level: temple.wire
steps:
  - fire lantern.Give; fire boss_key.Give; fire sanctum.landing.Enter
  - do sanctum.landing.great_door.UseKey; tick 1s
  - do Walk(sanctum.arena); tick 3s
  - do sanctum.guardian.Dodge; tick 1.5s
  - do sanctum.arena.brazier[0].Light; tick 1s
  - do sanctum.arena.brazier[1].Light; tick 1s
  - do sanctum.guardian.Strike
  - expect sanctum.guardian in Rearing && sanctum.guardian.health == 2
  - until here == sanctum.landing within 6s
  - expect sanctum.guardian.health == 3 && sanctum.landing.great_door.locked && has(boss_key)
