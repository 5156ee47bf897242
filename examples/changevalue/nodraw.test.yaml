level: changevalue.wire
steps:
  # Setting or clearing twice is the same as doing it once.
  - fire hide
  - fire hide
  - expect: statue.effects == Effects.DimLight | Effects.NoDraw
  - fire reveal
  - fire reveal
  - expect: statue.effects == DimLight
  - fire blink
  - expect: get_key(statue, "effects") == "136"
  - fire blink
  - expect: get_key(statue, "effects") == "8"
