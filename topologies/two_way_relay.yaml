# The main job. N_A and N_B cannot hear each other, so they swap frames through R: both send at
# once, R detects the XOR of their bits from the sum and broadcasts it, and each end XORs out its
# own frame. One link's phase drifts, and R's neural network retrains to keep up.
name: Learned relay under drifting fading
seed: 1
modulation: bpsk
snr_db: 8
training_symbols: 2048          # known symbols, sent once before the first frame
frame: {payload_bits: 1024, pilots: 32}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural}    # knows no gain and no noise level
    compare:                    # fed the very same samples; they only keep score
      optimum: {type: map, csi: perfect}
      frozen: {type: neural, retrain: never}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    fading: {type: rotation, hz: 2}   # 1.5 degrees an exchange, four turns in the run

flows:
  - between: [N_A, N_B]

stop: {frames: 1000}

expect:
  # Theory, averaged over the phase: the optimum relay errs at 3.45e-4, and the ends at 5.35e-4
  # when they know their channel. The bounds leave room for short runs and other seeds.
  relays.R.compare.optimum.ser: {max: 7e-4}
  relays.R.ser: {max: 8e-4}
  total.ber: {max: 1.2e-3}
