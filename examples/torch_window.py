"""A PyTorch convolution that sees each symbol's neighbours. Needs the extra `torch`.

wplnc run examples/torch_window.yaml --plugin examples/torch_window.py
"""

import torch
from torch import nn

from wplnc_sim import Block, DetectorSetup, LearnedDetector, Lesson, Training, detector


@detector("torch_convolution")
class TorchConvolution(LearnedDetector):
    """Goes along whole frames. It works with any antennas and samples a symbol."""

    context_window = "frame"

    def __init__(self, setup: DetectorSetup, reach: int = 8, width: int = 32, steps: int = 300):
        super().__init__(setup)
        self.reach = reach
        self.width = width
        self.steps = steps

    def fit(self, lesson: Lesson):
        if lesson.fresh:
            self.start_over(views=lesson.frames[0].samples.shape[1])
        steps = lesson.epochs or (self.steps if lesson.fresh else 1)
        return Training(losses=[self.step(lesson.frames) for _ in range(steps)])

    def start_over(self, views):
        torch.manual_seed(self.setup.rng.integers(2**63))
        self.module = nn.Sequential(
            nn.Conv1d(2 * views, self.width, 2 * self.reach + 1, padding="same"),
            nn.ReLU(),
            nn.Conv1d(self.width, self.alphabet.size, 1),
        )
        self.optimizer = torch.optim.AdamW(self.module.parameters(), 0.01, weight_decay=2.0)

    def step(self, frames):
        logits = torch.cat([self.logits(frame.samples) for frame in frames])
        pairs = torch.cat([torch.tensor(frame.pairs) for frame in frames])
        # A payload's pairs are not known, and are given as -1.
        loss = nn.functional.cross_entropy(logits, pairs, ignore_index=-1)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def logits(self, samples):
        """(symbols, pairs), from (symbols, views)."""
        return self.module(torch.view_as_real(torch.tensor(samples)).flatten(1).T).T

    def pair_log_probs(self, block: Block):
        payload = self.logits(block.frame)[len(block.pilots) :][: len(block.samples)]
        return payload.log_softmax(dim=1).detach().numpy()
