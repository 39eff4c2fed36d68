# Separate and joint decoding against SNR.
name: Decoding against SNR
snr_db: 0
csi: perfect
code: {type: ldpc, name: wimax_576_288, iterations: 100}
frame: {payload_bits: 288}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}

links:
  - between: [N_A, R]
  - {between: [N_B, R], gain: {phase_deg: 90}}

flows:
  - between: [N_A, N_B]

stop: {frames: 250}
sweep:
  snr_db: -2:0.5:2
  nodes.R.decoding: [separate, joint]
until: {frame_errors: 100, max_frames: 4000}
