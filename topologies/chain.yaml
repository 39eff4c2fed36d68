# Two ends with four relays between them. Under pnc every other node sends at once, so the chain
# still moves a frame each way in two slots. Try --set scheme=routing --set expect=none.
name: A chain of relays
snr_db: 12
csi: perfect
frame: {pilots: 0}

nodes:
  A: {behaviour: source}
  R1: {behaviour: relay}
  R2: {behaviour: relay}
  R3: {behaviour: relay}
  R4: {behaviour: relay}
  B: {behaviour: source}

links:
  - between: [A, R1]
  - between: [R1, R2]
  - between: [R2, R3]
  - between: [R3, R4]
  - between: [R4, B]

flows:
  - between: [A, B]

expect:
  total.goodput: {min: 0.99, max: 1}    # 1, less the two exchanges that fill the pipeline
