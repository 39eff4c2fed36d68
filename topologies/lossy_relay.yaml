# Fading spoils a third of the frames. The relay checks the CRC of their XOR, and the sources send
# again until they are acknowledged. To send a file, which --out saves as received_0.bin, add
#     --set "flows.0.traffic={type: file, path: FILE}"
name: CRC and ARQ over a lossy relay
snr_db: 15
frame: {crc: crc32}
arq: {retries: 15}

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}

links:
  - {between: [N_A, R], fading: {type: rayleigh, block: exchange}}
  - {between: [N_B, R], fading: {type: rayleigh, block: exchange}}

flows:
  - between: [N_A, N_B]

stop: {frames: 500}

expect:     # 16 tries that each fail a third of the time lose one frame in 40 million
  total.frame_errors: {max: 0}
  total.retransmissions: {min: 300, max: 800}
