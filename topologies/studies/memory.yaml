# Study 12: a tone that no detector is told of, on flat links and on links with an echo.
name: A tone at the relay
snr_db: 5
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    receiver: [{type: tone, hz: 58887, power_db: 5}]    # 0.37 radians a symbol
    detector: {type: neural, window: 8}
    compare:
      standalone: {type: neural, window: 8, standalone: true}
      mixture: {type: mixture}
      map_with_true_taps: {type: map, csi: perfect}
links:
  - between: [N_A, R]
  - {between: [N_B, R], gain: {phase_deg: 40.1}}
flows:
  - between: [N_A, N_B]
stop: {frames: 100}
sweep:
  links.0.taps: [[1], [0.8, 0.6]]
  nodes.R.receiver.0.power_db: [-15, -5, 0, 5, 10]
until: {max_frames: 600}     # three seeds
