# Eight saturated users, all at the same gain.
name: Goodput against load
snr_db: 20
mac: aloha
frame: {pilots: 64, crc: crc32}
arq: {}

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

stop: {time_s: 5}

sweep:
  mac.p: [0.0125, 0.0625:0.0625:0.5]
  together:
    scheme: [routing, pnc, pnc]
    mac.max_senders: [1, 2, 4]
