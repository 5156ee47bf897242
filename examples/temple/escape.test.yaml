# The whole temple, from the entrance to the idol and out again.
level: temple.wire
steps:
  # East: the first key, and the lantern.
  - do Walk(atrium); tick 1s
  - do Walk(east.hall); do east.hall.lever.Pull
  - do Walk(east.gallery); tick 2s
  - do Walk(east.vault); do east.vault.chest.Loot
  - do Walk(east.hall); do Walk(east.gallery); tick 2s
  - do east.gallery.stairs.UseKey; do Walk(east.belfry); tick 1s
  - do east.belfry.chest.Loot
  - do Walk(east.gallery); tick 1s
  - do Walk(east.hall); tick 2s
  - expect has(lantern) && small_key.count == 0
  # West: two more keys, and the boots.
  - do Walk(atrium); do Walk(west.hall); do west.hall.urn.Loot
  - do west.hall.portcullis.near_lever.Pull; tick 0.5s
  - do Walk(west.chapel)
  - do west.chapel.torch[0].Light; tick 1s
  - do west.chapel.torch[1].Light; tick 1s
  - do west.chapel.torch[2].Light; tick 1s
  - do west.chapel.torch[3].Light; tick 2s
  - do Walk(west.reliquary); do west.reliquary.chest.Loot; do Walk(west.chapel)
  - do west.hall.portcullis.far_lever.Pull; tick 0.5s
  - do Walk(west.hall); do west.hall.oak_door.UseKey; do Walk(west.library)
  - do west.library.candle[2].Light; tick 1s
  - do west.library.candle[0].Light; tick 1s
  - do west.library.candle[1].Light; tick 3s
  - do Walk(west.study); do west.study.chest.Loot
  - expect has(boots) && small_key.count == 1
  # The water at each of its heights: the last small key, and the boss key.
  - do Walk(west.library); do Walk(west.hall); do Walk(atrium)
  - do atrium.trapdoor.UseKey; do Walk(water.cistern)
  - do water.cistern.wheel.Turn(High); tick 3s
  - do Walk(water.ledge); do water.ledge.lever.Pull; do Walk(water.cistern)
  - do water.cistern.wheel.Turn(Middle); tick 3s
  - do Walk(water.channel); do water.channel.cage.Loot; do Walk(water.cistern)
  - do water.cistern.wheel.Turn(Low); tick 3s
  - do Walk(water.pit); do water.pit.sluice.near_lever.Pull; tick 0.5s
  - do Walk(water.tunnel); tick 2s
  - do water.tunnel.grate.UseKey; do Walk(water.grotto); do water.grotto.chest.Loot
  - do Walk(water.tunnel); do Walk(water.pit); tick 2s
  - expect has(boss_key) && small_key.count == 0
  # The guardian, three times over.
  - do Walk(water.cistern); do Walk(atrium); do Walk(sanctum.landing); tick 2s
  - do sanctum.landing.great_door.UseKey; tick 1s
  - do Walk(sanctum.arena)
  - do sanctum.arena.brazier[0].Light; tick 1s; do sanctum.arena.brazier[1].Light; tick 1s
  - do sanctum.guardian.Strike
  - do sanctum.arena.brazier[0].Light; tick 1s; do sanctum.arena.brazier[1].Light; tick 1s
  - do sanctum.guardian.Strike
  - do sanctum.arena.brazier[0].Light; tick 1s; do sanctum.arena.brazier[1].Light; tick 1s
  - do sanctum.guardian.Strike; tick 1s
  - do Walk(sanctum.treasury); do sanctum.treasury.altar.Loot
  - do Walk(sanctum.arena); do Walk(sanctum.landing); do Walk(atrium); tick 2s
  - do Walk(entrance); tick 1s
  - expect escape
