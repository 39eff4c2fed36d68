name: Stored at format version 1
snr_db: 5.0
training_symbols: 128
frame: {payload_bits: 64}
nodes:
  A: {behaviour: source}
  B: {behaviour: source}
  R:
    detector:
      retrain: {type: never}
      type: neural
    compare:
      clusters:
        retrain: {type: track}
        type: mixture
    behaviour: relay
links:
- between: [A, R]
- between: [B, R]
  gain: {magnitude: 1.0, phase_deg: 90.0}
flows:
- between: [A, B]
  traffic: {type: saturated}
stop: {frames: 12}
sweep:
  snr_db: ['3', '6']
