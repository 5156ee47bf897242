# What `verify --goal "blast_door in Open"` finds. The power goes off while the plunger is on its way
# in, and the game never lets the plunger move again.
level: lockdown.map
steps:
  - tick: 0.5s
  - do: breaker.Press
  - do: plunger.Press
  - tick: 0.6s
  - do: breaker.Press
  - tick: 1s
  - do: breaker.Press
  - do: plunger.Press
  - tick: 10s
  - expect: plunger in Jammed && blast_door in Closed
