"""The equaliser and the estimator of delays and taps, against waveforms built the long way."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import complex_noise

from wplnc_sim.phy import forward_backward
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Response, lags_of
from wplnc_sim.phy.sounding import Sounder
from wplnc_sim.phy.trellis import memory
from wplnc_sim.receiver.equalisers import SingleCarrier, within_the_limit

BPSK = constellation("bpsk")


def waveform(points, response, rate, symbols):
    """(antennas, samples) without noise, pulse by pulse."""
    samples = np.zeros((len(response.taps[0]), symbols * rate), complex)
    for sent, delay, taps in zip(points, response.delays, response.taps, strict=True):
        for (time, point), tap in product(enumerate(sent), range(taps.shape[1])):
            begins = delay + (time + tap) * rate
            gains = taps[:, tap, time % taps.shape[2], None]
            samples[:, begins : begins + rate] += gains * point / rate**0.5
    return samples


def random_taps(rng, *shape):
    return complex_noise(rng, np.prod(shape)).astype(complex).reshape(shape)


@given(
    senders=st.lists(st.tuples(st.integers(0, 5), st.integers(1, 2)), min_size=1, max_size=3),
    rate=st.integers(2, 4) | st.just(1),
    antennas=st.integers(1, 2),
    changes=st.booleans(),
    branches_at_once=st.sampled_from([1, 40, 2**21]),
)
def test_pair_probabilities_are_those_of_trying_every_frame(
    senders, rate, antennas, changes, branches_at_once
):
    rng = np.random.default_rng(0)
    count = 8 // len(senders)
    layout = FrameFormat(BPSK, count, pilots=2)
    times = layout.length if changes else 1
    delays = tuple(delay % (3 * rate) for delay, _ in senders)
    taps = [random_taps(rng, antennas, each, times) for _, each in senders]
    response = Response(delays, taps, 1.0)
    alphabet = Alphabet([BPSK] * len(senders))
    pilots = BPSK.points[rng.integers(2, size=(len(senders), 2))]
    frames = np.array(list(product(range(alphabet.size), repeat=count)))
    clean = np.array(
        [
            waveform(np.hstack([pilots, alphabet.points[:, pairs]]), response, rate, count + 6)
            for pairs in frames
        ]
    )
    heard = (clean[5] + random_taps(rng, *clean[5].shape)).astype(np.complex64)
    likelihoods = np.exp(-np.sum(np.abs(heard - clean) ** 2, axis=(1, 2)))
    exact = np.array([np.bincount(pairs, likelihoods) for pairs in frames.T]) / likelihoods.sum()

    equaliser = SingleCarrier(alphabet, layout, rate)
    equaliser.tune(response)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forward_backward, "_BRANCHES_AT_ONCE", branches_at_once)
        pairs = np.arange(alphabet.size, dtype=np.uint32)
        seen = equaliser.observe(heard, pilots)
        found = forward_backward.posteriors(seen, pairs, len(pairs))
        drawn = np.array([forward_backward.drawn_pairs(seen, rng) for _ in range(100)])
    assert found == pytest.approx(exact, abs=1e-4)
    # Five standard deviations of a share of 100 draws.
    assert (drawn[:, :, None] == pairs).mean(axis=0) == pytest.approx(exact, abs=0.25)
    assert likelihoods[np.ravel_multi_index(drawn.T, [len(pairs)] * count)].min() > (
        1e-7 * likelihoods.max()
    )


@given(
    senders=st.lists(st.tuples(st.integers(0, 12), st.integers(1, 3)), min_size=1, max_size=2),
    rate=st.sampled_from([1, 3, 4]),
    antennas=st.integers(1, 2),
)
def test_strong_pilots_give_back_the_waveform(senders, rate, antennas):
    rng = np.random.default_rng(1)
    layout = FrameFormat(BPSK, 1, pilots=48)
    pilots = np.array([layout.pilot_points(row) for row in range(len(senders))])
    taps = [1000 * random_taps(rng, antennas, count, 1) for _, count in senders]
    true = Response(tuple(delay for delay, _ in senders), taps, 1.0)
    clean = waveform(pilots, true, rate, 70)
    heard = (clean + random_taps(rng, *clean.shape)).astype(np.complex64)

    found = Sounder(pilots, rate, longest_delay=12 // rate, most_taps=3).response(heard)
    assert np.abs(waveform(pilots, found, rate, 70) - clean).max() < 2
    assert 0.4 < found.noise < 1.8


@pytest.mark.parametrize(
    ("lags", "held"),
    [
        ([(0, 0), (0, 0)], 0),
        ([(0, 0), (0, 1)], 1),
        ([(0, 1), (0, 1)], 2),
        ([(0, 0), (5, 5)], 5),
        ([(0, 3), (2, 2)], 3),
    ],
)
def test_a_state_holds_no_more_than_it_must(lags, held):
    assert memory(lags) == held


def test_an_estimate_past_the_limit_loses_its_weakest_taps():
    strong = np.array([0.01, 0.02, 5, 4, 0.03, 0.01], complex).reshape(1, -1, 1)
    faded = np.full((1, 1, 1), 0.001j)
    kept = within_the_limit(Response((0, 30), [strong, faded], 1.0), rate=1, size=16)
    counts = [each.shape[1] for each in kept.taps]
    assert memory(lags_of(kept.delays, counts, 1, min(kept.delays))) <= 3
    assert kept.taps[0][0, 2 - kept.delays[0] :, 0][:2].tolist() == [5, 4]
