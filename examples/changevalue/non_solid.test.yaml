level: changevalue.wire
steps:
  - expect: raycast((-5, 0, 0), (5, 0, 0))?.entity == door
  - fire unblock
  - expect: raycast((-5, 0, 0), (5, 0, 0)) == none
