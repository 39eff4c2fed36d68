# QPSK at h = j, where aligned senders leave the relay wrong 37.5% of the time at any SNR.
# Half a symbol's delay removes that floor. Compare --set links.1.delay_symbols=0 --set expect=none.
name: One sender half a symbol late
modulation: qpsk
snr_db: 12
frame: {pilots: 64}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    compare:
      optimum: {type: map, csi: perfect}

links:
  - between: [N_A, R]
  - between: [N_B, R]
    gain: 1j
    delay_symbols: 0.5

flows:
  - between: [N_A, N_B]

stop: {frames: 500}
expect:
  relays.R.ser: {max: 1e-3}
