# Two relays hear both ends, and whichever has the stronger weakest link broadcasts.
# R1 fails for a while, and R2 carries on alone.
name: A diamond with relay selection
snr_db: 15
csi: perfect

nodes:
  A: {behaviour: source}
  B: {behaviour: source}
  R1: {behaviour: relay, outages: [{at_s: 4, until_s: 4.2}]}
  R2: {behaviour: relay}

links:
  - {between: [A, R1], fading: &blocks {type: rayleigh, block: exchange}}
  - {between: [B, R1], fading: *blocks}
  - {between: [A, R2], fading: *blocks}
  - {between: [B, R2], fading: *blocks}

flows:
  - {between: [A, B], via: [R1, R2]}

stop: {frames: 2000}

expect:
  total.frames_lost: {max: 0}
  total.ber: {max: 7.7e-3}      # better than even one Rayleigh link, which errs at 7.7e-3
