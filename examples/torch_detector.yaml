name: A PyTorch relay under drift
snr_db: 5
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: torch_mlp}
    compare:
      optimum: {type: map, csi: perfect}
links:
  - between: [N_A, R]
  - {between: [N_B, R], fading: {type: rotation, hz: 2}}
flows:
  - between: [N_A, N_B]
stop: {frames: 120}     # half a turn
expect:
  relays.R.ser: {max: 0.0137}    # 1.3 times the optimum's 0.0105, averaged over the phase
