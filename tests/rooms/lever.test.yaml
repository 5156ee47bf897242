level: things.wire
steps:
  - do lever.Pull
  - expect trace "lever OnPulled"
  - do spring.Pull
  - tick 19
  - fire spring.Pull
  - expect spring.down
  - tick 1
  - expect trace "spring OnReleased"
  - expect lever.down && !spring.down
  - do lever.Pull
  - expect trace "lever OnReleased"
  - do Walk(cellar)
  - fire stuck.Release
  - expect stuck in Up && !stuck.down
