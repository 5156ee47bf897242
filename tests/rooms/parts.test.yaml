level: parts.wire
steps:
  - do Walk(cell[1])
  - expect cell[1].desk.drawer.is_usable() && !cell[0].desk.drawer.is_usable()
  - do cell[1].desk.drawer.Loot
  - do Walk(yard)
  - do Dig
  - do Walk("new")
  - do "new.desk.drawer".Loot
  - expect coin.count == 2
