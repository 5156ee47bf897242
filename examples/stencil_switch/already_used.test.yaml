# Within the region, a switch whose regional flag is set is not there.
level: stencil_switch.wire
set: { cave_switch_used: true }
steps:
  - expect: wooden == none && lantern == none
  - expect: all(StencilSwitch).len() == 2
