# Every retraining policy on the same samples, under a drift of 4.5 degrees an exchange.
# The obvious ones, which learn from pilots or from their own decisions, cannot keep up.
name: Retraining policies side by side
snr_db: 7

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural, retrain: track}
    compare:
      optimum: {type: map, csi: perfect}
      on_drift: {type: neural, retrain: on_drift}
      warm: {type: neural, retrain: warm}
      own_decisions: {type: neural, retrain: {type: warm, data: decisions}}
      scratch: {type: neural, retrain: {type: scratch, every: 4, epochs: 50}}
      frozen: {type: neural, retrain: never}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    fading: {type: rotation, hz: 6}

flows:
  - between: [N_A, N_B]

stop: {frames: 316}     # four turns

expect:     # theory, averaged over the phase: the optimum errs at 1.38e-3
  relays.R.compare.optimum.ser: {min: 1.12e-3, max: 1.64e-3}
  relays.R.ser: {max: 1.8e-3}                     # 1.3 times that
  relays.R.compare.frozen.ser: {min: 0.45, max: 0.55}   # right for half of each turn
