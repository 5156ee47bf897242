level: firing.ent
mode: coop
steps:
  - fire gun.Touch by player
  - do gold.Touch
  - expect: tally.count == 100 && keys_held == Keys.Gold && gold in Lying
