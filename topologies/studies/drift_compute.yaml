# Study 4: retraining takes its operations over the compute rate, and old weights serve meanwhile.
name: Retraining against compute rate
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
  nodes.R.compute_rate: [1e8, 3e8, 1e9, 3e9, 1e10, 1e11]
until: {max_frames: 1400}     # three seeds
