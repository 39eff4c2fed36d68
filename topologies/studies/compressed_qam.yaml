# Study 5: both sources drive their amplifiers hard, which bends 16-QAM's outer points inwards.
name: 16-QAM through compressed amplifiers
modulation: 16qam

nodes:
  N_A: {behaviour: source, transmitter: {type: amplifier, backoff_db: 2}}
  N_B: {behaviour: source, transmitter: {type: amplifier, backoff_db: 2}}
  R:
    behaviour: relay
    detector: {type: neural}
    compare:
      mixture: {type: mixture}
      estimated: {type: map, csi: pilots}

links:
  - between: [N_A, R]
  - between: [N_B, R]

flows:
  - between: [N_A, N_B]

stop: {frames: 100}
sweep:
  snr_db: [17, 19, 21]
until: {max_frames: 400}      # two seeds
