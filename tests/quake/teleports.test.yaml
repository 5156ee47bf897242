level: teleports.ent
steps:
  # An unnamed teleporter takes its monster at once. Only a teleport destination adds height.
  - expect: early.origin == (0, 500, 24)
  # An ogre reaches 32 units from its middle, and a knight 16.
  - fire edge by player
  - expect: wide.origin == (1000, 500, 27) && narrow.origin == (1000, 0, 24)
  # It dies where it lands, which is not the player's doing.
  - tick: 1
  - expect: wide in Dead && secrets_found == 0
  # Two that arrive together kill each other.
  - fire "both" by player
  - tick: 1
  - expect: deaths.count == 98
  # Shub-Niggurath outlasts any two blows, but not a telefrag.
  - fire shub.Damage(39999) by player
  - fire shub.Damage(39999) by player
  - expect: shub in Asleep
  - 'do #16.Touch'
  - expect: shub in Dead && deaths.count == 97
  # A monster that is spawned later is noticed too.
  - 'spawn Monster { name = "late"; origin = (2000, 0, 24) }'
  - fire "both" by player
  - expect: find("late")[0].origin == (2000, 500, 27)
