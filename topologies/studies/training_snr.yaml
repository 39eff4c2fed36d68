# Study 2: a network trained at one SNR and used at another. Only the noise differs.
name: Training SNR against test SNR
modulation: qpsk

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural, retrain: never}
    compare:
      known_only: {type: neural, retrain: never, train_on: known}
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
  - between: [N_B, R]

flows:
  - between: [N_A, N_B]

stop: {frames: 200}
sweep:
  training_snr_db: -5:5:25
  snr_db: [5, 8, 11]
until: {max_frames: 4000}     # ten trainings a point
