# Eight users in a ring, who can all hear each other.
name: Goodput against the traffic offered
frame: {pilots: 64, crc: crc32}
mac: aloha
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
  - {from: [U1, U2, U3, U4, U5, U6, U7, U8], to: G, traffic: {type: poisson, rate_hz: 10}}

warm_up_s: 1
stop: {time_s: 4}

sweep:
  flows.0.traffic.rate_hz: 15:15:120
  mac: [aloha, csma]
  scheme: [routing, pnc]
