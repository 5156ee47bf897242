# A runner who sets out half a second late finds the gate shut.
level: temple.wire
steps:
  - fire east.hall.Enter
  - do east.hall.lever.Pull
  - tick 0.5s
  - do Walk(east.gallery)
  - tick 119
  - expect east.gallery.gate in Opened
  - tick 1
  - expect here == east.gallery && east.gallery.gate in Closed
