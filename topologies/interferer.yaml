# Where learning beats the model. Only the relay hears I, which sends BPSK all the time. Each
# cluster splits in two; the learned detectors find that out, and map does not.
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

stop: {frames: 200}

expect:
  relays.R.ser: {min: 0.040, max: 0.048}                # the best possible is 0.0418
  relays.R.compare.unaware.ser: {min: 0.100, max: 0.106}  # 0.103
