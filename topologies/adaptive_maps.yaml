# QPSK with a new relative phase in every exchange. XOR fails near ten singular fade states; here
# the relay picks a map that suits each frame. Compare --set nodes.R.hnc=xor --set expect=none.
name: Adaptive maps under Rician fading
modulation: qpsk
snr_db: 20
csi: perfect
frame: {payload_bits: 512}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay, hnc: adaptive}

links:
  - {between: [N_A, R], fading: &rician {type: rician, k_db: 10, block: exchange}}
  - {between: [N_B, R], fading: *rician}

flows:
  - between: [N_A, N_B]

stop: {frames: 2000}

expect:
  total.fer: {max: 0.0135}      # a twentieth of XOR's 0.27
