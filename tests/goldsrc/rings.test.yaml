level: rings.wire
steps:
  # Each manager gets one turn a tick, so the ring is no fault.
  - fire ping
  - tick 10
  - expect beats.frags == 11
  # So does a train whose path takes no time.
  - expect laps.frags == 11
  # In Half-Life this name is not the relay itself.
  - fire echo
  - expect echo != none
