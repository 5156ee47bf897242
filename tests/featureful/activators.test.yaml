level: activators.wire
steps:
  - tick 1s
  # These pass the player on, across their travel and their delays.
  - fire door by player; fire knob.Press by player; fire cues by player
  - tick 5s
  - expect player.frags == 5
  # A relay is the activator itself, after a delay too. A breakable and a multisource send none.
  - fire relay by player; fire late by player; fire crate by player; fire gate by player
  - tick 5s
  - expect player.frags == 5 && relay.frags == 1 && late.frags == 1 && gate.frags == 0
  - fire locus by relay; fire place
  - expect string(relay.target) == "tally_2" && player.netname == "4 0 0"
