level: ways.wire
steps:
  - do gate.Push
  - tick 9
  - expect !can_walk(yard)
  - tick 1
  - expect trace "gate OnOpened"
  - do Walk(yard)
  # Opening it again does not make it hold for longer.
  - tick 29
  - fire gate.Open
  - expect can_walk(hall)
  - tick 1
  - expect trace "gate OnClosed"
  - do gate.Push
  - fire gate.Lock
  - expect trace "gate OnClosed"
  - fire gate.Open
  - tick 2s
  - expect gate in Closed && !gate.is_usable()
  - fire gate.Unlock
  - expect gate in Closed
  - fire gate
  - tick 1s
  - do Walk(hall)
  - fire gate.Use(Off)
  - expect gate in Closed
  # Locked, timed, slow and one-way at once. It shuts behind a player who has set out.
  - fire iron_key.Give
  - do sluice.UseKey
  - tick 1s
  - do Walk(lake)
  - tick 3s
  - expect here == lake && sluice in Closed
  - fire sluice.Open
  - tick 1s
  - expect !can_walk(hall)
