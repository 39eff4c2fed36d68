"""Samples away from a run: data sets, training on them, recordings and their replay."""
