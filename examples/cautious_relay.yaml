name: A relay that drops doubtful frames
snr_db: 15
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: cautious_relay, most_errors: 1}
links:
  - {between: [N_A, R], fading: {type: rayleigh, block: exchange}}
  - {between: [N_B, R], fading: {type: rayleigh, block: exchange}}
flows:
  - between: [N_A, N_B]
stop: {frames: 500}
expect:
  total.frames_lost: {min: 150, max: 350}   # of 1000: the deep fades
  total.ber: {max: 3e-4}                    # a plain relay lets through about 2e-2
