# QPSK with both links turning. Four times a turn the relative fading passes a point where two
# pairs with different XORs nearly coincide, and even the optimum makes many errors there.
name: QPSK with both links drifting
modulation: qpsk
snr_db: 14

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural}
    compare:
      optimum: {type: map, csi: perfect}
      estimated: {type: map, csi: pilots}   # least squares on each frame's pilots
      clusters: {type: mixture}

links:
  - between: [N_A, R]
    fading: {type: rotation, hz: 4}
  - between: [N_B, R]
    fading: {type: rotation, hz: -2}

flows:
  - between: [N_A, N_B]

stop: {frames: 459}     # three turns of the relative fading

expect:     # theory, averaged over the phase: the optimum errs at 4.80e-2
  relays.R.compare.optimum.ser: {min: 4.6e-2, max: 5.0e-2}
  relays.R.ser: {max: 6.2e-2}                     # 1.3 times that
  relays.R.compare.clusters.ser: {max: 5.5e-2}    # 1.15 times
