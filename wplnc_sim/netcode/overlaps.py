"""How close two senders' sums come to each other, where a map gives them different labels."""

import numpy as np

from wplnc_sim.tools.arrays import Array

# As a share of the weaker sender's spacing. It allows for gains and points typed to three digits.
_COINCIDENT = 0.005


def gap_between_labels(table: Array, first: Array, second: Array) -> float:
    """The least distance between two sums with different labels; 0 if any such two coincide.

    `first` and `second` are each sender's points as they arrive, and `table` is (first, second).
    A gap of 0 is a singular fade state that the map does not resolve: errors stay at any SNR.

    >>> xor = np.array([[0, 1], [1, 0]])
    >>> gap_between_labels(xor, np.array([-1, 1]), np.array([-1, 1]))
    2.0
    """
    spacing = min(_spacing(first), _spacing(second))
    sums = (first[:, None] + second).ravel()
    # Sums that are alike in place and label count once, which leaves few for a large QAM.
    places, labels = np.unique([np.round(sums / spacing, 9), table.ravel()], axis=1)
    # Turned so that no row of a grid, nor a PAM on the Q axis, shares one real part.
    places = places * np.exp(1j)
    order = np.argsort(places.real)
    places = places[order]
    labels = labels[order]
    # One symbol of the weaker sender changes the label, so no gap is wider than its spacing.
    gap = 1.0
    for shift in range(1, len(places)):
        steps = places[shift:] - places[:-shift]
        if gap < _COINCIDENT or steps.real.min() >= gap:
            break
        gap = np.abs(steps[labels[shift:] != labels[:-shift]]).min(initial=gap)
    return 0.0 if gap < _COINCIDENT else float(gap * spacing)


def _spacing(points: Array) -> float:
    first, second = np.triu_indices(len(points), 1)
    return float(np.abs(points[first] - points[second]).min())
