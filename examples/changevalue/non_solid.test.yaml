level: changevalue.wire
steps:
  - expect: raycast((-5, 0, 0), (5, 0, 0))?.entity == door
  - expect: door.shape.mins == (-1, -1, -1) && door.shape.maxs == (1, 1, 1)
  - fire unblock
  - expect: raycast((-5, 0, 0), (5, 0, 0)) == none
