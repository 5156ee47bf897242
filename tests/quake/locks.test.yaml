level: locks.ent
steps:
  - 'fn door(number: int) -> func_door { return all(func_door).filter(|it| it.id == number)[0] }'
  - 'do #1.Touch'
  - expect trace "You need the silver keycard"
  # A key opens the team, but unlocks only the touched door and the next.
  - do card.Touch
  - 'do #1.Touch'
  - expect: door(3) in Opening && !door(2).is_locked() && door(3).is_locked()
  # A touch counts once a second, so this door's wait runs from 1 s, and not from 1.5 s.
  - 'do #5.Touch'
  - tick: 1s
  - 'do #5.Touch'
  - tick: 0.5s
  - 'do #5.Touch'
  - tick: 1.5s
  - expect: door(5) in Closing
  # It turns back from the very place that it has reached.
  - tick: 6
  - 'do #5.Touch'
  - expect: door(5).origin == (90, 0, 0)
  - tick: 6
  - expect: door(5) in Open
  # `DontLink`, an empty name and a secret door in the team each keep a door shut.
  - for number in 6..=8 { fire door(number).Touch by player }
  - expect: door(6) in Closed && door(7) in Closed && door(8) in Closed
  # A door that was opened by name can still be shot, which starts its wait again.
  - do hatch.Touch
  - expect trace "player.Read(\"Shoot\")"
  - fire hatch
  - tick: 2s
  - fire hatch.Damage(10) by player
  - tick: 1.5s
  - expect: hatch in Open && hatch.message == ""
