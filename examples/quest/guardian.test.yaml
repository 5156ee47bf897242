# With the repair, the player may still leave empty-handed and come back, and can always win.
level: village.wire
set: { guardian_awake: true }
steps:
  - do: EnterTemple
  - do: lever.Pull
  - until: gate in Opened
  - do: Leave
  - do: EnterTemple
  - expect: gate in Closed && gem != none
  - verify: proved
