level: firing.ent
steps:
  - expect: spot == none
  # None of these fires. The last would be due before the game's clock began.
  - fire capital
  - fire cleared
  - fire blank
  - fire past
  - tick: 1s
  - expect: tally.count == 100
  - fire spaced
  - fire past
  - tick: 1
  - expect: tally.count == 98
  - fire pair by player
  - expect trace "Only 1 more to go..."
  # A rest makes a trigger whole, however it began.
  - fire pane.Damage(20) by player
  - fire pane
  - tick: 0.2s
  - expect: pane.health == 30
  # Only the player wakes a monster, and without a target it removes nothing.
  - fire stray by world
  - expect: stray in Asleep
  - fire stray.Damage(1) by player
  - expect: stray in Awake
  - fire stray.Damage(24) by player
  - expect: stray in Dead && wind != none
  - do wind.Touch
  - expect: wind == none
  # Worse armour stays where it is.
  - do yellow.Touch
  - fire green.Touch by player
  - expect: green in Lying && tally.count == 98
  # A secret door fires for each use until it has left its place.
  - fire panel
  - fire panel
  - tick: 1
  - fire panel
  - expect: tally.count == 96
  # A touch at the top leaves a lift one second there.
  - 'do #15.Touch'
  - tick: 1.5s
  - 'do #15.Touch'
  - tick: 59
  - expect: all(func_plat)[0] in Open
  - tick: 1
  - expect: all(func_plat)[0] in Closing
