# OFDM turns echoes and a delay into one gain for each subcarrier, and the code bridges the
# subcarriers that fade. See the harm of --set waveform.prefix=0 --set expect=none.
name: Coded OFDM over fading echoes
modulation: qpsk
snr_db: 20
waveform: {type: ofdm, subcarriers: 64, prefix: 16}
code: {type: convolutional, interleave: true}
frame: {payload_bits: 984, pilots: 64, crc: crc32}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}

links:
  - between: [N_A, R]
    taps: [0.7, 0.5, 0.4, 0, 0.3]
    fading: {type: rayleigh, block: exchange}
  - between: [N_B, R]
    delay_symbols: 6
    taps: [0.7, 0, 0.6, 0.4]
    fading: {type: rayleigh, block: exchange}

flows:
  - between: [N_A, N_B]

stop: {frames: 100}
expect:
  total.fer: {max: 0.05}
