# At h = j, XOR cannot resolve aligned QPSK at any SNR. A delay separates the pairs that coincide.
name: QPSK at 90 degrees against SNR and delay
modulation: qpsk
csi: perfect

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}

links:
  - between: [N_A, R]
  - {between: [N_B, R], gain: {phase_deg: 90}}

flows:
  - between: [N_A, N_B]

stop: {frames: 2000}
sweep:
  links.1.delay_symbols: [0, 0.125, 0.25, 0.5]
  snr_db: 0:2:14
