# Study 4: every retraining policy against the rate of drift. 1 Hz is 0.76 degrees an exchange.
name: Retraining against drift rate
snr_db: 7

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural, retrain: track}
    compare:
      on_drift: {type: neural, retrain: on_drift}
      warm: {type: neural, retrain: warm}
      scratch: {type: neural, retrain: scratch}
      never: {type: neural, retrain: never}
      textbook: {type: neural, layers: [8], activation: sigmoid, loss: squared_error,
                 optimizer: sgd, batch_size: 8, train_on: known, retrain: warm}
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    fading: {type: rotation, hz: 6}

flows:
  - between: [N_A, N_B]

stop: {frames: 237}
sweep:
  links.1.fading.hz: [1, 2, 6, 12, 24, 48]
until: {max_frames: 1400}     # three seeds
