"""Building and running a network, and keeping its results."""
