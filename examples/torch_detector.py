"""A PyTorch module as the relay's detector. Needs the extra `torch`.

wplnc run examples/torch_detector.yaml --plugin examples/torch_detector.py
"""

import torch
from torch import nn

from wplnc_sim import Block, DetectorSetup, LearnedDetector, Lesson, Training, detector


@detector("torch_mlp")
class TorchMlp(LearnedDetector):
    """One hidden layer, trained by Adam."""

    def __init__(self, setup: DetectorSetup, width: int = 32, rate: float = 0.02):
        super().__init__(setup)
        self.width, self.rate = width, rate

    def fit(self, lesson: Lesson):
        if lesson.fresh:
            self.start_over()
        steps = lesson.epochs or (300 if lesson.fresh else 5)
        return Training(losses=[self.step(*lesson.draw()) for _ in range(steps)])

    def start_over(self):
        torch.manual_seed(self.setup.rng.integers(2**63))
        layers = nn.Linear(2, self.width), nn.ReLU(), nn.Linear(self.width, self.alphabet.size)
        self.module = nn.Sequential(*layers)
        self.optimizer = torch.optim.Adam(self.module.parameters(), self.rate)

    def step(self, samples, probabilities):
        loss = nn.functional.cross_entropy(self.logits(samples), torch.tensor(probabilities.T))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def logits(self, samples):
        return self.module(torch.view_as_real(torch.tensor(samples)))

    def pair_log_probs(self, block: Block):
        return self.logits(block.samples).log_softmax(dim=1).detach().numpy()

    # These two are optional. They let its weights be saved, and named in a scenario.
    def weights(self):
        return {name: value.numpy() for name, value in self.module.state_dict().items()}

    def load_weights(self, weights):
        self.start_over()
        if weights["0.bias"].shape != (self.width,):
            raise ValueError("they are for another width")
        self.module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
