# Each link has an echo one symbol late. All three nodes estimate the taps and equalise.
name: Two taps on each link
snr_db: 10
frame: {pilots: 64}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    compare:
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
    taps: [0.8, 0.6]
  - between: [N_B, R]
    taps: [0.6j, -0.8]

flows:
  - between: [N_A, N_B]

stop: {frames: 500}
expect:
  relays.R.ser: {max: 1e-3}
