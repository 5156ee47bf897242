level: changevalue.wire
steps:
  - fire reinforce
  - expect: small_crate.health == 32.5 && large_crate.health == 72.5
  # The use type makes no difference.
  - fire reinforce.Use(Off)
  - expect: small_crate.health == 45 && large_crate.health == 85
