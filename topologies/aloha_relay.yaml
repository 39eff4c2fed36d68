# Both ends and the relay send at random. When the ends collide, the relay forwards the XOR that it
# heard; frames that came one by one it combines itself.
name: A two-way relay under slotted ALOHA
snr_db: 15
mac: {type: aloha, p: 0.4}
frame: {crc: crc32}
arq: {}

nodes:
  A: source
  B: source
  R: relay

links:
  - between: [A, R]
  - between: [B, R]

flows:
  - between: [A, B]

stop: {time_s: 3}

expect:
  # An end hears the relay only while it is silent itself, so an XOR takes 2.143 tries to reach
  # both. That gives 0.4 * 2 / 2.143 = 0.373 frames a slot, where routing gives 0.4 * 0.6 = 0.24.
  access.frames_per_slot: {min: 0.34, max: 0.41}
  total.frame_errors: {max: 0}
