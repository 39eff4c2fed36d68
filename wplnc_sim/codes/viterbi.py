"""Soft Viterbi decoding of a terminated block, for one sender or for two at once.

A state is the register less its oldest bit, with the newest bit lowest. So state s is reached from
s >> 1 and from (s >> 1) + states / 2, and its input was s & 1. A *register* is a state and, above
it, the bit that left.
"""

import numpy as np

from wplnc_sim.phy.fastmath import f32, larger
from wplnc_sim.tools.arrays import Array, Floats, Symbols
from wplnc_sim.tools.jit import kernel

_UNREACHED = f32(-1e30)


def decode(llrs: Floats, outputs: Array) -> Symbols:
    """From (blocks, steps, generators) LLRs to (blocks, steps) inputs.

    `outputs` is (generators, registers): the bit that each generator gives.
    """
    blocks, steps, _ = llrs.shape
    states = outputs.shape[1] // 2
    bits = np.empty((blocks, steps), np.uint8)
    signs = (1 - 2 * outputs).astype(f32)
    best = np.empty(states, f32)
    paths = np.empty(2 * states, f32)
    survivors = np.empty((steps, states), np.uint8)
    for block in range(blocks):
        best.fill(_UNREACHED)
        _viterbi(llrs[block], signs, best, paths, survivors, bits[block])
    return bits


def decode_pairs(scores: Floats, outputs: Array) -> Symbols:
    """From (blocks, steps, generators, 4) log-probabilities to the XOR of two senders' inputs."""
    words = (outputs << np.arange(len(outputs))[:, None]).sum(axis=0)
    return np.array([_joint_viterbi(block, words) for block in scores])


@kernel
def _viterbi(
    llrs: Floats, signs: Floats, best: Floats, paths: Floats, survivors: Symbols, bits: Symbols
) -> None:
    steps, states = survivors.shape
    best[0] = 0
    for step in range(steps):
        # Relative to state 0, which is always reachable, so that the sums keep their precision.
        offset = best[0]
        for state in range(states):
            paths[2 * state] = paths[2 * state + 1] = best[state] - offset
        for output in range(signs.shape[0]):
            llr = llrs[step, output]
            for register in range(2 * states):
                paths[register] += llr * signs[output, register]
        upper = paths[states:]
        for state in range(states):
            survivors[step, state] = upper[state] > paths[state]
            best[state] = larger(paths[state], upper[state])
    state = 0
    for step in range(steps - 1, -1, -1):
        bits[step] = state & 1
        state = (state + int(survivors[step, state]) * states) >> 1


@kernel
def _joint_viterbi(scores: Floats, words: Array) -> Symbols:
    """The likeliest two paths together, over pairs of states. Returns the XOR of their inputs."""
    steps, outputs, _ = scores.shape
    states = words.size // 2
    best = np.full((states, states), _UNREACHED)
    best[0, 0] = 0
    doubled = np.empty((states, 2 * states), f32)
    branches = np.empty((2**outputs, 2 * states), f32)
    word_scores = np.empty(2**outputs, f32)
    survivors = np.empty((steps, states, states), np.uint8)
    for step in range(steps):
        for first in range(2**outputs):
            for second in range(2**outputs):
                word_scores[second] = 0
                for k in range(outputs):
                    word_scores[second] += scores[step, k, 2 * (first >> k & 1) + (second >> k & 1)]
            for register in range(2 * states):
                branches[first, register] = word_scores[words[register]]
        offset = best[0, 0]
        for a in range(states):
            for b in range(states):
                doubled[a, 2 * b] = doubled[a, 2 * b + 1] = best[a, b] - offset
        for a in range(states):
            _best_of_four(
                doubled[a >> 1],
                branches[words[a]],
                doubled[(a + states) >> 1],
                branches[words[a + states]],
                best[a],
                survivors[step, a],
            )
    bits = np.empty(steps, np.uint8)
    a = b = 0
    for step in range(steps - 1, -1, -1):
        bits[step] = (a ^ b) & 1
        left = int(survivors[step, a, b])
        a = (a + (left >> 1) * states) >> 1
        b = (b + (left & 1) * states) >> 1
    return bits


@kernel
def _best_of_four(
    low: Floats, low_branch: Floats, high: Floats, high_branch: Floats, best: Floats, left: Symbols
) -> None:
    states = np.uint64(best.size)
    for b in range(states):
        p0 = low[b] + low_branch[b]
        p1 = low[b + states] + low_branch[b + states]
        p2 = high[b] + high_branch[b]
        p3 = high[b + states] + high_branch[b + states]
        lower = larger(p0, p1)
        upper = larger(p2, p3)
        best[b] = larger(lower, upper)
        left[b] = 2 + (p3 > p2) if upper > lower else int(p1 > p0)
