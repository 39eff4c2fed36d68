# Both sinks want both sources' frames. Each hears one source, and solves for the other from the
# relay's XOR: four deliveries in two slots.
name: The multicast butterfly
snr_db: 5
csi: perfect

nodes:
  S1: source
  S2: source
  R: relay
  D1: sink
  D2: sink

links:
  - between: [S1, R]
  - between: [S2, R]
  - between: [R, D1]
  - between: [R, D2]
  - between: [S1, D1]
  - between: [S2, D2]

flows:
  - {from: [S1, S2], to: [D1, D2], via: [R]}

expect:
  flows.0.ber: {min: 5.6e-3, max: 6.3e-3}     # one link: 5.954e-3
  flows.1.ber: {min: 1.94e-2, max: 2.06e-2}     # two links and the relay: 1.9995e-2
