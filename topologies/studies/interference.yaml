# Study 5: the interferer at other phases, on a fixed channel and on a drifting one.
name: An interferer at the relay
snr_db: 10
training_symbols: 8192

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural}
    compare:
      mixture: {type: mixture}
      unaware: {type: map, csi: perfect}    # has the true gains, but assumes Gaussian noise
  I: {behaviour: interferer}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    gain: {phase_deg: 45}
  - {from: I, to: R, snr_db: 8, gain: {phase_deg: 17}}

flows:
  - between: [N_A, N_B]

stop: {frames: 237}
sweep:
  links.2.gain.phase_deg: [17, 45, 75, 105, 135, 165]
  links.1.fading: [none, {type: rotation, hz: 2}]
until: {max_frames: 1400}     # three seeds
