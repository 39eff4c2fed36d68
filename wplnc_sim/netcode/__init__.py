"""Network coding: arrays in, arrays out."""
