# Two antennas at the relay, which rarely fade together.
# Compare --set nodes.R.antennas=1 --set expect=none.
name: A relay with two antennas
snr_db: 10
frame: {payload_bits: 256}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    antennas: 2
    compare:
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
    fading: {type: rayleigh, block: exchange}
  - between: [N_B, R]
    fading: {type: rayleigh, block: exchange}

flows:
  - between: [N_A, N_B]

stop: {frames: 3000}
expect:
  relays.R.compare.optimum.ser: {min: 0.002, max: 0.0045}    # 0.0032; one antenna gives 0.045
