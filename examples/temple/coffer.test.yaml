# With a fifth lock, two keys can go on locks that give nothing back.
level: temple.wire
set: { with_coffer: true }
steps:
  - do Walk(atrium); tick 1s
  - do Walk(west.hall); do west.hall.urn.Loot; do west.hall.oak_door.UseKey
  - do Walk(atrium); do Walk(east.hall); do east.hall.lever.Pull
  - do Walk(east.gallery); tick 2s
  - do Walk(east.vault); do east.vault.chest.Loot
  - do Walk(east.hall); do Walk(atrium); do atrium.coffer.UseKey
  - expect small_key.count == 0 && !has(lantern) && east.gallery.stairs.locked && atrium.trapdoor.locked
