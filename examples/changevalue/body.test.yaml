level: changevalue.wire
steps:
  - expect: gman.body == 0
  - fire take_phone
  - expect: gman.body == 1
  - fire pocket_phone
  - expect: gman.body == 0
