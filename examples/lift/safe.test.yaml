# Whatever a player does, no door opens on the shaft and the top stays in reach.
# At one tick a second the lift has the same logic, and fewer states to search.
level: lift.wire
tickrate: 1
steps:
  - verify: proved
