level: changevalue.wire
steps:
  - fire soldiers
  - expect: objective.message == "Eliminate all soldiers"
