# Study 5: one impairment at a time in the relay's receiver, which no detector is told of.
name: Impairments at the relay
modulation: qpsk

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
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

stop: {frames: 200}
sweep:
  snr_db: [8, 9.5, 11, 12.5]
  nodes.R.receiver:
    - none
    - {type: iq_imbalance, gain_db: 1, phase_deg: 8}
    - {type: dc_offset, level_db: -20}
    - {type: amplifier, backoff_db: 3}
    - {type: adc, bits: 3}
    - {type: frequency_offset, hz: 50}
    - {type: impulsive_noise, probability: 0.01, power_db: 20}
until: {max_frames: 1200}     # three seeds
