# Whoever leaves the temple with the gem but without the boots can never win.
level: village.wire
steps:
  - do: EnterTemple
  - do: gem.Take
  - do: Leave
  - expect: current_level == village && has_gem && !has_boots
  - verify: violated
