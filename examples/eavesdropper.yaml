name: An eavesdropper that hears N_A and the relay
csi: perfect
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}
  E: {behaviour: eavesdropper}
links:
  - between: [N_A, R]
  - between: [N_B, R]
  - {from: N_A, to: E, snr_db: 4}
  - {from: R, to: E, snr_db: 4}
flows:
  - between: [N_A, N_B]
stop: {frames: 300}
expect:
  # One link at 4 dB flips a bit with q = 0.0125, and two with 2q(1 - q) = 0.0247.
  nodes.E.scores.near.ber: {min: 0.0117, max: 0.0133}
  nodes.E.scores.far.ber: {min: 0.0235, max: 0.0259}
