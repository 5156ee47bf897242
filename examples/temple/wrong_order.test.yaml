# The first candle is out before the last one is lit.
level: temple.wire
steps:
  - fire lantern.Give; fire west.library.Enter
  - do west.library.candle[0].Light; tick 1s
  - do west.library.candle[2].Light; tick 1s
  - do west.library.candle[1].Light; tick 3s
  - expect west.library.bookcase in Closed
