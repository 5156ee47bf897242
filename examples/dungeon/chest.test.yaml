# The chest takes the only key, and the crypt stays shut.
level: dungeon.wire
set: { with_chest: true }
steps:
  - verify: violated
  - do: Walk(Cellar)
  - do: iron_key.Take
  - do: Walk(Hall)
  - do: Walk(Armoury)
  - do: chest.Unlock
  - do: Walk(Hall)
  - fire crypt_lock.Unlock
  - expect: keys == 0 && crypt_door in Closed
