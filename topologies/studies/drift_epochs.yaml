# Study 4: every policy that retrains against the epochs that each retraining gets.
name: Retraining against epochs
snr_db: 7

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    compare:
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    fading: {type: rotation, hz: 6}

flows:
  - between: [N_A, N_B]

training_symbols: 2048
stop: {frames: 158}
sweep:
  nodes.R.detector.retrain.epochs: [1, 3, 10, 30, 100]
  nodes.R.detector:
    - {type: neural, retrain: track}
    - {type: neural, retrain: on_drift}
    - {type: neural, retrain: warm}
    - {type: neural, retrain: scratch}
    - {type: neural, layers: [8], activation: sigmoid, loss: squared_error,
       optimizer: sgd, batch_size: 8, train_on: known, retrain: warm}
until: {max_frames: 900}      # three seeds
