# The hero steps on the plate at tick 12, the gate starts 30 ticks later, and it takes 120.
level: vault.wire
steps:
  - expect: plate.shape.mins == (-1, -1, -1) && plate.shape.maxs == (1, 1, 1)
  - tick: 41
  - expect: gate in Closed
  - tick
  - expect: gate in Opening
  - tick: 119
  - expect: gate in Opening && !vault_opened && crate.health == 40
  - tick
  - expect: gate in Opened && vault_opened
  - expect: crate.health == 65
