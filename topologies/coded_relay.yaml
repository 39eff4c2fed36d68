# At h = j the two BPSK signals do not mix, and their XOR carries much less than the pair does.
# So decoding over pairs works where --set nodes.R.decoding=separate loses four frames in five.
name: LDPC-coded relay
snr_db: 0
csi: perfect
code: {type: ldpc, name: wimax_576_288, iterations: 100}
frame: {payload_bits: 288}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay, decoding: joint}

links:
  - between: [N_A, R]
  - {between: [N_B, R], gain: {phase_deg: 90}}

flows:
  - between: [N_A, N_B]

expect:
  relays.R.ser: {min: 0.143, max: 0.147}      # before decoding; theory gives 0.1449
  total.fer: {max: 0.02}
