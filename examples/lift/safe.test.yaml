# Whatever a player does, no door opens on the shaft and the top stays in reach.
# A faster lift has the same logic and fewer states to search.
level: lift.wire
steps:
  - lift.dwell = 2t; cabin.speed = 20
  - for door in all(Door) { door.travel = 2t }
  - verify: proved
