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

expect:
  total.ber: {min: 1.206e-2, max: 1.294e-2}   # 1.2501e-2, give or take 4 standard deviations
