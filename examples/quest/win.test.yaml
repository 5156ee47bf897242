# The boots come through the village, which does not declare them.
level: village.wire
steps:
  - do: EnterTemple
  - do: lever.Pull
  - until: gate in Opened
  - do: boots.Take
  - do: gem.Take
  - do: Leave
  - do: EnterMarsh
  - expect: current_level == marsh && has_boots && gate in Closed
  - do: Wade
  - do: SetGem
  - until: gate in Opened
  - do: TakeCrown
  - expect: win
