level: changed.wire
steps:
  - fire cues.Use(Off)
  - tick 0.5s
  - expect a.frags == 1 && b.frags == -1 && c.frags == 1 && junk == none && cues == none && made.frags == 0
  - fire flip.Use(On)
  - expect c.frags == 0
  # Without a use type, a door's extra target is sent Off.
  - do door.Touch
  - tick 1s
  - expect a.frags == 0 && made.frags == 1
  - fire door
  - tick 1s
  - expect a.frags == 1
  - fire power.Use(On); fire power.Use(On)
  - do knob.Press
  - expect a.frags == 1 && b.frags == 0
  - fire power.Use(Off)
  - do knob.Press
  - do pad.Touch
  - expect a.frags == -1 && c.frags == 1
  - do clip.Touch
  - do heli.Damage(10000)
  - expect taken.frags == 1
  - tick 1s
  - fire harder
  - expect taken.frags == 2 && get_key(quake, "amplitude") == "8"
