"""The parts that nodes play in a joint flow: as a source, a relay or a destination."""
