# With two switches on, the map takes the first that still exists.
level: stencil_switch.wire
set: { pond_frozen: true, mine_frozen: true }
steps:
  - expect: crystal.hit && steel.hit && !wooden.hit
  - expect: crystal.lever == 0 && steel.lever == -100 && wooden.lever == 0
  - tick: 2
  - expect: area.stencilid == crystal.id
  - remove crystal
  - tick
  - expect: area.stencilid == steel.id && !floe.frozen && all(IceSphere).len() == 2
