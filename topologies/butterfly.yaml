# Each sink is out of reach of its own source but overhears the other. R broadcasts the XOR, and
# each sink takes out what it overheard.
name: The butterfly
snr_db: 5
csi: perfect

nodes:
  S1: {behaviour: source}
  S2: {behaviour: source}
  R: {behaviour: relay}
  D1: {behaviour: sink}
  D2: {behaviour: sink}

links:
  - between: [S1, R]
  - between: [S2, R]
  - between: [R, D1]
  - between: [R, D2]
  - between: [S1, D2]     # the side links
  - between: [S2, D1]

flows:
  - {from: S1, to: D1}
  - {from: S2, to: D2}

expect:
  # Three independent flips: 8.356e-3 at the relay, and 5.954e-3 in the broadcast and on the side.
  total.ber: {min: 1.95e-2, max: 2.05e-2}     # 1.9995e-2
