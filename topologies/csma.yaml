# Eight users in a ring can hear each other, so they listen before they send, and seldom collide.
name: Carrier sense in one room
scheme: routing
mac: csma
frame: {crc: crc32}
arq: {}
path_loss: {}

nodes:
  U1: {behaviour: source, position: [15, 0]}
  U2: {behaviour: source, position: [10.6, 10.6]}
  U3: {behaviour: source, position: [0, 15]}
  U4: {behaviour: source, position: [-10.6, 10.6]}
  U5: {behaviour: source, position: [-15, 0]}
  U6: {behaviour: source, position: [-10.6, -10.6]}
  U7: {behaviour: source, position: [0, -15]}
  U8: {behaviour: source, position: [10.6, -10.6]}
  G: {behaviour: sink, position: [0, 0]}

flows:
  - {from: [U1, U2, U3, U4, U5, U6, U7, U8], to: G}

stop: {time_s: 1}

expect:
  access.frames_per_slot: {min: 0.7}     # slotted ALOHA reaches 0.39 at most
