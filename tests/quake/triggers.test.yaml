level: triggers.ent
steps:
  # A trigger rests for its wait.
  - do plate.Touch
  - fire plate
  - expect: plate_fired.count == 99
  - tick: 1s
  - fire plate
  - expect: plate_fired.count == 98
  # A delayed fire and its message outlive the trigger.
  - do trap.Touch
  - tick: 29
  - expect: trap == none && trap_fired.count == 100
  - tick: 1
  - expect trace "player.Read(\"Boo\")"
  - expect: trap_fired.count == 99
  # A trigger with health must be shot.
  - fire glass.Touch by player
  - fire glass.Damage(6) by player
  - expect: glass_fired.count == 100
  - fire glass.Damage(4) by player
  - expect: glass_fired.count == 99
  # A killtarget takes the place of the target.
  - fire killer
  - expect: victim == none && killer_fired.count == 100
  # A counter fires on its second use.
  - fire pair
  - expect: get_key(lamp, "spawnflags") == "1"
  - fire pair
  - expect: get_key(lamp, "spawnflags") == "0"
  - do nook.Touch
  - expect: secrets_found == 1
  # A named teleporter works only just after a use, and takes the monsters in it.
  - fire portal.Touch by player
  - expect: player.origin == (0, 0, 0)
  - fire portal
  - do portal.Touch
  - expect: player.origin == (500, 0, 27) && lurker.origin == (500, 0, 27)
  - expect: bystander.origin == (32, 32, 100)
  - tick: 0.2s
  - expect: portal in Idle
  - do shop.Touch
  - expect trace "nails OnShot"
  - do hall.Touch
  - do exit.Touch
  - expect: next_map == "e1m2" && next_skill == 2 && skill == 1
