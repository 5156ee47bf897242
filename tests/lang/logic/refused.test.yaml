# A refused change is reported and changes nothing, and the chain still fires.
level: ../../../examples/changevalue/changevalue.wire
steps:
  - aliens.action = Xor
  - fire aliens
  - expect fault "Xor"
  - expect: objective.message == "Eliminate all "
  - reinforce.action = Div; reinforce.value = "0"; reinforce.then = take_phone
  - fire reinforce
  - expect fault "zero"
  - expect: small_crate.health == 20 && gman.body == 1
