name: Repetition in place of acknowledgements
snr_db: 20
mac: {type: repetition, round_slots: 16}
frame: {crc: crc32}

nodes:
  U1: source
  U2: source
  U3: source
  U4: source
  U5: source
  U6: source
  U7: source
  U8: source
  G: sink

links:
  - between: [U1, G]
  - between: [U2, G]
  - between: [U3, G]
  - between: [U4, G]
  - between: [U5, G]
  - between: [U6, G]
  - between: [U7, G]
  - between: [U8, G]

flows:
  - {from: [U1, U2, U3, U4, U5, U6, U7, U8], to: G}

stop: {frames: 100}

expect:
  # Half a frame is offered a slot. Sent once each, 36% would collide and be lost.
  total.fer: {max: 0.08}
