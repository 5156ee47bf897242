level: ways.wire
steps:
  - expect trace "hall OnEntered"
  - expect here == hall
  - fire tower.Enter
  - expect trace "hall OnLeft"
  - fire hall.Enter
  # Being put somewhere ends a walk, even if that is where it began.
  - do Walk(cellar)
  - tick 1s
  - fire hall.Enter
  - expect crossing == none
  # The first walk would have ended half way through this one.
  - do Walk(cellar)
  - tick 19
  - expect here == hall && crossing == stairs
  - tick 1
  - expect here == cellar && crossing == none
  - busy = true
  - expect !can_walk(hall) && !gloves.is_usable()
  - reenter()
  - tick 1
  - expect here == hall && !busy
