"""The receive chain: front end, channel estimator, detector and channel decoder."""
