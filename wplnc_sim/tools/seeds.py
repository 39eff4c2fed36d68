"""Independent random streams, all from one seed and told apart by stable names."""

import hashlib
import json

import numpy as np


class Seeds:
    """A point in a tree of seeds: `Seeds(1).child("link", "A", "R").rng()`."""

    def __init__(self, entropy: int) -> None:
        self.entropy = entropy

    def child(self, *names: str | int) -> "Seeds":
        # A hash, so that whoever holds the child cannot get at its parent or siblings.
        digest = hashlib.sha256(json.dumps([self.entropy, *names]).encode()).digest()
        return Seeds(int.from_bytes(digest[:16]))

    def rng(self, *names: str | int) -> np.random.Generator:
        """A new generator. The same names always give the same numbers."""
        sequence = np.random.SeedSequence(self.child(*names).entropy)
        return np.random.Generator(np.random.SFC64(sequence))
