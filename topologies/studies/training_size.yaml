# Study 3: how many known symbols each detector needs. All get the same ones, and nothing more.
name: Size of the training set
snr_db: 7.5

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural, retrain: never}
    compare:
      known_only: {type: neural, retrain: never, train_on: known}
      mixture: {type: mixture, retrain: never}
      estimated: {type: map, csi: training}
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    gain: {magnitude: 0.7, phase_deg: 45}

flows:
  - between: [N_A, N_B]

stop: {frames: 100}
sweep:
  training_symbols: [4, 8, 16, 32, 128, 512, 2048]
  snr_db: [5, 7.5, 10]
until: {max_frames: 4000}     # twenty trainings a point
