# The textbook case: a fixed channel, known perfectly, and the two reference detectors.
# Move the relative fading with --set links.1.gain.phase_deg=45 --set expect=none.
name: Reference relay on a fixed channel
snr_db: 5
csi: perfect
frame: {payload_bits: 1024, pilots: 0}    # nothing is estimated, so no pilots are needed

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: map}
    compare:
      nearest: {type: min_distance}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    gain: {magnitude: 1, phase_deg: 0}

flows:
  - between: [N_A, N_B]

expect:     # exact rates, give or take 4 standard deviations of this run's counts
  relays.R.ser: {min: 7.99e-3, max: 8.72e-3}                    # 8.356e-3
  relays.R.compare.nearest.ser: {min: 8.55e-3, max: 9.31e-3}    # 8.931e-3
  total.ber: {min: 1.37e-2, max: 1.47e-2}                       # 1.421e-2
