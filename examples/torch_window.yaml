name: A PyTorch relay that learns its way round a tone
snr_db: 5
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    receiver: {type: tone, hz: 58.9 kHz, power_db: 5}    # as strong as a sender
    detector: {type: torch_convolution, retrain: never}
    compare:
      one_sample: {type: mixture}
links:
  - between: [N_A, R]
  - {between: [N_B, R], gain: {phase_deg: 40}}
flows:
  - between: [N_A, N_B]
stop: {frames: 30}
expect:
  relays.R.ser: {max: 0.07}
  relays.R.compare.one_sample.ser: {min: 0.17}
