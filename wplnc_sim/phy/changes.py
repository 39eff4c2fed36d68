"""Finds where a channel changed while known symbols arrived."""

import numpy as np

from wplnc_sim.phy.estimation import NOISE_FLOOR
from wplnc_sim.tools.arrays import Array, Samples

# A shorter stretch would be explained by its own gains, whatever the noise.
_FEWEST_SAMPLES_PER_SENDER = 4
# Keeps the fit defined on a stretch that is too short to tell the senders apart.
_RIDGE = 1e-9


def steady_stretches(samples: Samples, sent: Array, longest: int) -> list[slice]:
    """Stretches of at most `longest` samples, in order, over each of which the gains hold still.

    `sent` is (senders, n): the points that were sent. A stretch is split in two, again and again,
    wherever separate gains explain it significantly better. Scraps between changes are left out.
    """
    count = len(samples)
    waiting = [slice(max(stop - longest, 0), stop) for stop in range(count, 0, -longest)]
    found = []
    while waiting:
        stretch = waiting.pop()
        change = _likeliest_change(samples[stretch].astype(complex), sent[:, stretch])
        if change is None:
            found.append(stretch)
        else:
            waiting.append(slice(stretch.start + change, stretch.stop))
            waiting.append(slice(stretch.start, stretch.start + change))
    fewest = _FEWEST_SAMPLES_PER_SENDER * len(sent)
    return [each for each in found if each.stop - each.start >= fewest] or [slice(0, count)]


def _likeliest_change(samples: Array, sent: Array) -> int | None:
    """How many samples come before the change, or None if there is no evidence of one."""
    senders, count = sent.shape
    if count < _FEWEST_SAMPLES_PER_SENDER * senders:
        return None
    floor = NOISE_FLOOR * float(np.vdot(samples, samples).real) or NOISE_FLOOR
    # Only what one set of gains leaves over is searched, which keeps the sums precise.
    residuals = samples - np.linalg.lstsq(sent.T, samples)[0] @ sent
    unexplained = float(np.vdot(residuals, residuals).real)
    before = _explained_energies(residuals, sent)[:-1]
    after = _explained_energies(residuals[::-1], sent[:, ::-1])[-2::-1]
    explained = before + after
    place = int(explained.argmax())
    left = max(unexplained - explained[place], 0.0)
    evidence = (count - 2 * senders) * np.log((unexplained + floor) / (left + floor))
    # In nats: the information criterion's price of the new gains and their place, and a margin.
    price = (senders + 1) * np.log(count) + 5
    return place + 1 if evidence > price else None


def _explained_energies(samples: Array, sent: Array) -> Array:
    """For each k, the energy that least squares explains of the first k + 1 samples."""
    rows = sent.T
    grams = np.cumsum(rows.conj()[:, :, None] * rows[:, None, :], axis=0)
    grams += _RIDGE * np.arange(1, len(rows) + 1)[:, None, None] * np.eye(len(sent))
    matches = np.cumsum(rows.conj() * samples[:, None], axis=0)
    gains = np.linalg.solve(grams, matches[:, :, None])[:, :, 0]
    return np.asarray((matches.conj() * gains).sum(axis=1).real)
