# Slow Rayleigh fading on both links. Nearly all errors fall in the deep fades, and the learned
# detectors must find their clusters again after each.
name: Learned relay under Rayleigh fading
snr_db: 15

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural}
    compare:
      optimum: {type: map, csi: perfect}
      clusters: {type: mixture}

links:
  - between: [N_A, R]
    fading: &walking {type: rayleigh, doppler_hz: 1.5}
  - between: [N_B, R]
    fading: *walking    # the same settings; each link still fades by itself

flows:
  - between: [N_A, N_B]

stop: {frames: 2000}

expect:
  # Over a long run one link errs at 7.7e-3, and the relay at no more than twice that. Six Doppler
  # periods hold only a few fades, so one run may be three times off.
  relays.R.compare.optimum.ser: {max: 4.6e-2}
  relays.R.ser: {max: 4.6e-2}
