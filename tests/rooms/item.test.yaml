level: things.wire
steps:
  - fire fuse.Take
  - expect !has(fuse)
  - do Walk(cellar)
  - do fuse.Take
  - expect trace "fuse OnGained"
  - fire fuse.Give
  - expect fuse.count == 1
  - fire fuse.PutBack
  - expect trace "fuse OnLost"
  - fire fuse.Spend
  - expect fuse.count == 0
  - do fuse.Take
  - fire fuse.Spend
  - fire fuse.Take
  - fire fuse.PutBack
  - expect fuse.count == 0 && fuse.taken
