"""Terminated convolutional codes with soft Viterbi decoding.

A state is the register less its oldest bit, with the newest bit lowest. So state s is reached from
s >> 1 and from (s >> 1) + states / 2, and its input was s & 1.
"""

import re
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from wplnc_sim.codes.base import Code, CodeSetup, code
from wplnc_sim.codes.generators import free_distance, is_catastrophic
from wplnc_sim.phy.fastmath import f32, larger
from wplnc_sim.tools.arrays import Array, Floats, Symbols
from wplnc_sim.tools.errors import BadValueError
from wplnc_sim.tools.jit import kernel
from wplnc_sim.tools.params import about

_LONGEST_REGISTER = 9
_MOST_SURVIVORS = 2**30
_SUREST_LLR = 1e3


def _octal(text: str) -> str:
    if (
        not re.fullmatch(r"(0[oO])?[0-7]{1,8}", text)
        or not 2 <= int(text, 8) < 2**_LONGEST_REGISTER
    ):
        raise ValueError(f"expected an octal generator from 2 to 777, such as 171, not {text!r}")
    return f"{int(text, 8):o}"


Generators = tuple[Annotated[str, AfterValidator(_octal)], ...]


@code("convolutional")
class Convolutional(Code):
    """One block a frame, ended by zeros, with soft Viterbi decoding."""

    def __init__(
        self,
        setup: CodeSetup,
        generators: Annotated[
            Generators, about("In octal, the input's tap first", min_length=2, max_length=4)
        ] = ("171", "133"),
    ) -> None:
        numbers = [int(each, 8) for each in generators]
        if is_catastrophic(numbers):
            raise BadValueError(
                f"octal {', '.join(generators)} make a catastrophic code: they share a factor, so "
                "a few wrong bits can spoil the rest of a frame; try [7, 5] or [171, 133]",
                "generators",
            )
        self.generators = numbers
        length = max(numbers).bit_length()
        self._taps = np.array(
            [[g >> (length - 1 - age) & 1 for age in range(length)] for g in numbers], np.uint8
        )
        self.k, self.n = setup.bits, (setup.bits + length - 1) * len(numbers)
        registers = np.arange(2**length)[:, None] >> np.arange(length) & 1
        self._outputs = np.ascontiguousarray((self._taps @ registers.T) & 1, np.int64)
        """(generators, registers); a register is a state and, above it, the bit that left."""

    @property
    def constraint_length(self) -> int:
        return max(self.generators).bit_length()

    @property
    def free_distance(self) -> int:
        return free_distance(self.generators)

    def encode(self, bits: Symbols) -> Symbols:
        # uint8 sums may wrap, which keeps their parity.
        return np.stack([np.convolve(bits, taps) & 1 for taps in self._taps], axis=1).ravel()

    def decode(self, llrs: Array) -> Symbols:
        steps = llrs.clip(-_SUREST_LLR, _SUREST_LLR).astype(f32).reshape(-1, len(self._taps))
        return _viterbi(steps, (1 - 2 * self._outputs).astype(f32))[: self.k]

    @property
    def decodes_pairs(self) -> bool:
        return bool(
            self.n // len(self._taps) * (self._outputs.shape[1] // 2) ** 2 <= _MOST_SURVIVORS
        )

    def decode_pairs(self, probabilities: Array) -> Symbols:
        scores = np.log(probabilities + 1e-30).astype(f32).reshape(-1, len(self._taps), 4)
        words = (self._outputs << np.arange(len(self._taps))[:, None]).sum(axis=0)
        return _joint_viterbi(scores, words)[: self.k]


@kernel
def _viterbi(llrs: Floats, signs: Floats) -> Symbols:
    steps, states = llrs.shape[0], signs.shape[1] // 2
    best, paths = np.full(states, f32(-1e30)), np.empty(2 * states, f32)
    best[0] = 0
    survivors = np.empty((steps, states), np.uint8)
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
    bits, state = np.empty(steps, np.uint8), 0
    for step in range(steps - 1, -1, -1):
        bits[step] = state & 1
        state = (state + survivors[step, state] * states) >> 1
    return bits


@kernel
def _joint_viterbi(scores: Floats, words: Array) -> Symbols:
    """The likeliest two paths together, over pairs of states. Returns the XOR of their inputs."""
    steps, outputs, states = scores.shape[0], scores.shape[1], words.size // 2
    best, doubled = np.full((states, states), f32(-1e30)), np.empty((states, 2 * states), f32)
    best[0, 0] = 0
    branches, word_scores = np.empty((2**outputs, 2 * states), f32), np.empty(2**outputs, f32)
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
            low, low_branch = doubled[a >> 1], branches[words[a]]
            high, high_branch = doubled[(a + states) >> 1], branches[words[a + states]]
            _best_of_four(low, low_branch, high, high_branch, best[a], survivors[step, a])
    bits, a, b = np.empty(steps, np.uint8), 0, 0
    for step in range(steps - 1, -1, -1):
        bits[step], left = (a ^ b) & 1, survivors[step, a, b]
        a, b = (a + (left >> 1) * states) >> 1, (b + (left & 1) * states) >> 1
    return bits


@kernel
def _best_of_four(
    low: Floats, low_branch: Floats, high: Floats, high_branch: Floats, best: Floats, left: Symbols
) -> None:
    states = np.uint64(best.size)
    for b in range(states):
        p0, p1 = low[b] + low_branch[b], low[b + states] + low_branch[b + states]
        p2, p3 = high[b] + high_branch[b], high[b + states] + high_branch[b + states]
        lower, upper = larger(p0, p1), larger(p2, p3)
        best[b] = larger(lower, upper)
        left[b] = 2 + (p3 > p2) if upper > lower else int(p1 > p0)
