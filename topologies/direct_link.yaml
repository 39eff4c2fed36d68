# One link and no relay: BPSK in noise, whose bit error rate is Q(sqrt(2 snr)).
name: Direct link
snr_db: 4
csi: perfect

nodes:
  Tx: {behaviour: source}
  Rx: {behaviour: sink}

links:
  - between: [Tx, Rx]

flows:
  - {from: Tx, to: Rx}
