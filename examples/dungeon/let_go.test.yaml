# A lever that is let go while the portcullis rises drops it again.
level: dungeon.wire
set: { room: Crypt }
steps:
  - do: crypt_lever.Pull
  - do: Walk(Hall)
  - do: Walk(Armoury)
  - do: armoury_lever.Pull
  - tick: 1s
  - do: armoury_lever.Pull
  - expect: portcullis in Opening
  - tick: 1s
  - expect: portcullis in Closed
