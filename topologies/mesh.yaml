# Fifty nodes, roughly on a grid. Links follow from their positions: the good ones carry routes,
# the schedule keeps clear of the middling ones, and the faint ones add interference.
# wplnc check mesh shows the schedule, and which flows could be combined.
name: A mesh of 50 nodes
frame: {crc: crc32}
arq: {retries: 7}
path_loss: {exponent: 3.5, loss_at_1m_db: 40, noise_dbm: -105}

nodes:
  n0: {behaviour: relay, position: [4, 0]}
  n1: {behaviour: relay, position: [32, -3]}
  n2: {behaviour: relay, position: [57, -1]}
  n3: {behaviour: relay, position: [86, -3]}
  n4: {behaviour: relay, position: [115, 0]}
  n5: {behaviour: relay, position: [143, 0]}
  n6: {behaviour: relay, position: [167, 2]}
  n7: {behaviour: relay, position: [200, -1]}
  n8: {behaviour: relay, position: [228, 3]}
  n9: {behaviour: relay, position: [249, 1]}
  n10: {behaviour: relay, position: [2, 32]}
  n11: {behaviour: relay, position: [29, 25]}
  n12: {behaviour: relay, position: [56, 28]}
  n13: {behaviour: relay, position: [84, 32]}
  n14: {behaviour: relay, position: [111, 26]}
  n15: {behaviour: relay, position: [140, 29]}
  n16: {behaviour: relay, position: [172, 29]}
  n17: {behaviour: relay, position: [194, 31]}
  n18: {behaviour: relay, position: [224, 29]}
  n19: {behaviour: relay, position: [252, 26]}
  n20: {behaviour: relay, position: [2, 58]}
  n21: {behaviour: relay, position: [26, 56]}
  n22: {behaviour: relay, position: [55, 53]}
  n23: {behaviour: relay, position: [82, 60]}
  n24: {behaviour: relay, position: [115, 55]}
  n25: {behaviour: relay, position: [142, 52]}
  n26: {behaviour: relay, position: [171, 56]}
  n27: {behaviour: relay, position: [199, 54]}
  n28: {behaviour: relay, position: [223, 55]}
  n29: {behaviour: relay, position: [256, 55]}
  n30: {behaviour: relay, position: [0, 88]}
  n31: {behaviour: relay, position: [31, 83]}
  n32: {behaviour: relay, position: [54, 86]}
  n33: {behaviour: relay, position: [81, 83]}
  n34: {behaviour: relay, position: [115, 87]}
  n35: {behaviour: relay, position: [138, 81]}
  n36: {behaviour: relay, position: [170, 85]}
  n37: {behaviour: relay, position: [194, 84]}
  n38: {behaviour: relay, position: [221, 86]}
  n39: {behaviour: relay, position: [252, 86]}
  n40: {behaviour: relay, position: [-3, 113]}
  n41: {behaviour: relay, position: [27, 112]}
  n42: {behaviour: relay, position: [55, 113]}
  n43: {behaviour: relay, position: [85, 113]}
  n44: {behaviour: relay, position: [109, 110]}
  n45: {behaviour: relay, position: [137, 111]}
  n46: {behaviour: relay, position: [168, 109]}
  n47: {behaviour: relay, position: [197, 112]}
  n48: {behaviour: relay, position: [224, 113]}
  n49: {behaviour: relay, position: [255, 113]}

flows:
  - between: [n0, n4]
  - between: [n6, n9]
  - between: [n40, n42]
  - between: [n25, n47]
  - {from: n20, to: n23}
  - {from: n19, to: n49}

stop: {frames: 100}

expect:     # every route has 12 dB or more, where a frame is seldom damaged
  total.frame_errors: {max: 0}
  total.fairness: {min: 0.99}
