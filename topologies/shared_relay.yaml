# Three pairs take turns at one relay, each with its own kind of traffic. An exchange is six slots,
# 6.3 ms, so a flow can carry 158 frames a second at most.
name: Three pairs sharing a relay
snr_db: 14

nodes:
  A1: {behaviour: source}
  B1: {behaviour: source}
  A2: {behaviour: source}
  B2: {behaviour: source}
  A3: {behaviour: source}
  B3: {behaviour: source}
  R: {behaviour: relay, wait_s: 0.005}    # a lone frame waits this long for a partner

links:
  - between: [A1, R]
  - between: [B1, R]
  - between: [A2, R]
  - between: [B2, R]
  - between: [A3, R]
  - between: [B3, R]

flows:
  - {between: [A1, B1], traffic: {type: poisson, rate_hz: 100}}
  - {from: A2, to: B2, traffic: {type: periodic, rate_hz: 120}}
  - {from: B2, to: A2, traffic: {type: periodic, rate_hz: 20}, payload_bits: 200}
  - {between: [A3, B3], traffic: {type: on_off, rate_hz: 150, on_s: 0.1, off_s: 0.2}}

warm_up_s: 0.2
stop: {time_s: 5}

expect:     # below capacity, so all that is offered gets through
  total.frame_errors: {max: 0}
  flows.2.goodput: {min: 0.122, max: 0.124}     # 120 frames of 1024 bits in a million symbols
