level: things.wire
steps:
  - fire coffer.UseKey
  - fire coffer.Loot
  - expect coffer.locked && !coffer.looted
  - do small_key.Take
  - do chest.Loot
  - expect trace "chest OnLooted"
  - fire chest.Loot
  - expect small_key.count == 2
  - do coffer.UseKey
  - fire coffer.UseKey
  - do coffer.Loot
  - do socket.UseKey
  - expect trace "socket OnUnlocked"
  - expect small_key.count == 1 && skeleton_key.count == 1
