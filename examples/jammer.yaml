name: Relay under a duty-cycled jammer
csi: perfect
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay, detector: min_distance}
  J: {behaviour: jammer, duty: 0.1}
links:
  - between: [N_A, R]
  - between: [N_B, R]
  - {from: J, to: R, snr_db: 9.542}     # nine times the noise
flows:
  - between: [N_A, N_B]
expect:
  # A tenth of the time the relay is at 0 dB, where it errs on 0.118 of the symbols.
  relays.R.ser: {min: 0.0108, max: 0.0128}
