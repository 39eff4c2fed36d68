"""Sweeps: points, the chunks that fill them, workers, and their folder."""
