# The optimum relay, when the second sender is late.
name: BPSK against delay and phase
modulation: bpsk
snr_db: 5
csi: perfect

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}

links:
  - between: [N_A, R]
  - between: [N_B, R]

flows:
  - between: [N_A, N_B]

stop: {frames: 1000}
sweep:
  links.1.gain.phase_deg: [0, 45, 90]
  links.1.delay_symbols: [0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1]
