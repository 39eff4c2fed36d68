# The four schemes on the two-way relay, saturated.
name: Goodput against SNR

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
  snr_db: 4:0.5:16
  scheme: [pnc, nc, routing, analog]
