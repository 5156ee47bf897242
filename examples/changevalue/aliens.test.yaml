level: changevalue.wire
steps:
  - fire aliens
  - expect: objective.message == "Eliminate all aliens"
