# Study 4: gains that move within a frame. At 400 Hz the phase turns by 152 degrees in one.
name: Following the channel within a frame
snr_db: 7
nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R:
    behaviour: relay
    detector: {type: neural}
    compare:
      mixture: {type: mixture}
      map_tracked: {type: map, csi: tracked}
      map_on_pilots: {type: map, csi: pilots}
      optimum: {type: map, csi: perfect}
links:
  - between: [N_A, R]
  - between: [N_B, R]
    fading: {type: rotation, hz: 6}
flows:
  - between: [N_A, N_B]
stop: {frames: 300}
sweep:
  links.1.fading.hz: [6, 25, 50, 100, 200, 400]
until: {max_frames: 1800}     # three seeds
