level: things.wire
steps:
  - fire fuse.Give
  - expect !bell.is_usable()
  - do Walk(cellar)
  - do bell.Ring
  - expect trace "Dong"
  - fire fuse.Spend
  - expect !bell.is_usable()
