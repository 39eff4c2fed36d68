# The four schemes on a clean two-way relay, with Poisson traffic each way.
name: Latency against load
snr_db: 20

nodes:
  N_A: {behaviour: source}
  N_B: {behaviour: source}
  R: {behaviour: relay}

links:
  - between: [N_A, R]
  - between: [N_B, R]

flows:
  - {between: [N_A, N_B], traffic: {type: poisson, rate_hz: 100}}

warm_up_s: 1
stop: {time_s: 10}
sweep:
  flows.0.traffic.rate_hz: 25:25:500
  scheme: [pnc, nc, routing, analog]
