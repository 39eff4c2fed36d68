"""The physical layer: arrays in, arrays out."""
