# A spilled ring lasts 280 ticks, and is hidden on every other one of the last 70.
level: attract_chase.wire
steps:
  - spawn SpilledRing { }
  - trace: "off"
  - tick: 208
  - trace: "on"
  - tick
  - expect: all(Spilled)[0].fuse == 71t && all(Spilled)[0].flags == NoClipHeight
  - tick
  - expect: all(Spilled)[0].flags & DontDraw != 0
  - tick
  - expect: all(Spilled)[0].flags & DontDraw == 0
  - tick
  - expect: all(Spilled)[0].flags & DontDraw != 0
  - trace: "off"
  - tick: 67
  - trace: "on"
  - expect: all(Spilled).len() == 1
  - tick
  - expect: all(Spilled).is_empty()
