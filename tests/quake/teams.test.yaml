level: teams.ent
steps:
  - 'fn chief(door: int) -> int { return all(func_door)[door - 1].chief().id }'
  # A door between two teams joins the earlier one, whose leader takes its name.
  - expect: chief(2) == 2 && chief(3) == 1 && find("row").len() == 2
  # Only the last door of a team counts.
  - expect: chief(4) == 4
  # `DontLink` keeps a door from leading, but not from following.
  - expect: chief(5) == 2 && chief(7) == 7
  # A door that is left out is passed over, and doors far outside the world link too.
  - expect: all(func_door).len() == 8 && chief(8) == 7
