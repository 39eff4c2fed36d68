# Eight users send at random. The gateway tells who sent from the pilots, keeps the XOR of each
# collision, and solves for the frames over several slots. For plain slotted ALOHA, add
#     --set scheme=routing --set mac.p=0.125 --set expect=none
name: Slotted ALOHA that keeps its collisions
snr_db: 20
mac: {type: aloha, p: 0.25}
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

stop: {time_s: 3}

expect:
  # With free feedback and no noise it is 0.81. Without collisions it would be 0.267.
  access.frames_per_slot: {min: 0.77, max: 0.85}
  total.undetected_errors: {max: 0}
