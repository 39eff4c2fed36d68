"""Learning machines: arrays in, arrays out."""
