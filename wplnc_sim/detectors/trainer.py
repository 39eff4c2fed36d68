"""Teaches one learned detector: keeps its data, asks its policy, and counts the cost."""

import math
from collections import deque

import numpy as np

from wplnc_sim.detectors.base import Block, DetectorSetup, checked_log_probs
from wplnc_sim.detectors.learned import Examples, LearnedDetector, Lesson, Reality, Training
from wplnc_sim.detectors.retraining import Retrain, RetrainingPolicy, keeps_clusters
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.detectors.weights import Weights, prefixed, purpose, read_weights, section
from wplnc_sim.learning.clusters import Clusters, Observed
from wplnc_sim.learning.em import UNKNOWN
from wplnc_sim.learning.tracking import ClusterTracker
from wplnc_sim.phy.noise import NoiseSource
from wplnc_sim.tools.arrays import Array, Samples
from wplnc_sim.tools.errors import BadValueError, RunError

_REPLAYED_PER_EPOCH = 512
_REPLAYED_PER_PAIR = 16
# An epoch has a target for each sample and pair, which at 4,096 pairs would take a gigabyte.
_MOST_TARGETS = 2**24
# Frames over which the tracker's filter and a warm start's weights forget.
_OWN_MEMORY = 8


class Trainer:
    """Also the `Status` that its policy sees."""

    def __init__(self, detector: LearnedDetector, spec: LearnedSpec, setup: DetectorSetup) -> None:
        self._detector = detector
        self._spec = spec
        self._setup = setup
        self._policy: RetrainingPolicy = spec.retrain.build(setup)
        self._is_tracking = self._policy.tracks_clusters
        self._tracker = ClusterTracker(setup.alphabet, spec.noise_components)
        self._noise = NoiseSource(setup.rng)
        self._recent: deque[tuple[Samples, Array]] = deque(maxlen=64)
        self._taught: Clusters | None = None
        self._trained = False
        self._fit_operations = 0
        self._longest_wait = 0
        self.frames_since_training = 0
        self.retrainings = 0
        self.context: Clusters | None = None
        """The clusters of the latest payload, if they moved within it and it was learned from."""
        self.first_losses: list[float] = []
        if spec.weights is not None:
            self._load(read_weights(spec.weights))

    @property
    def operations(self) -> int:
        return self._fit_operations + self._tracker.operations

    @property
    def memory(self) -> float:
        """Frames over which this detector's errors hang together."""
        if not self.retrainings:
            # One training's luck stays with it for the whole run; stored weights involve none.
            return 1 if self._spec.weights and not self._fit_operations else math.inf
        return max(self._policy.memory, self._longest_wait) + _OWN_MEMORY

    @property
    def drift(self) -> float:
        if self._taught is None:
            return math.inf
        moves = self._tracker.clusters.centres - self._taught.centres
        return float(max(map(abs, moves.tolist())) / self._tracker.deviation)

    @property
    def pilot_error_rate(self) -> float:
        pilots, pairs = self._recent[-1]
        if not len(pilots):
            return 0.0
        decided = self._detector.detect(Block(pilots, pilots, pairs, None))
        return float(np.mean(decided != self._setup.alphabet.labels[pairs]))

    def weights(self) -> Weights | None:
        learned = self._detector.weights() if self._trained else None
        if learned is None:
            return None
        if any(np.asarray(array).dtype.hasobject for array in learned.values()):
            who = type(self._detector).__name__
            raise RunError(f"{who}.weights must return a flat dict of numeric or text arrays")
        label = {"purpose": np.array(self._purpose())}
        return label | prefixed("detector", learned) | prefixed("tracker", self._tracker.state())

    def _purpose(self) -> str:
        return purpose(self._spec.type_name, self._setup.alphabet.shape)

    def _load(self, weights: Weights) -> None:
        try:
            if str(weights["purpose"]) != self._purpose():
                raise ValueError(f"they are for {weights['purpose']}, not {self._purpose()}")
            if "detector.sampling" in weights:
                raise ValueError("they were learned on links that are not flat")
            self._detector.load_weights(section("detector", weights))
            self._tracker.restore(section("tracker", weights))
        except (ValueError, KeyError) as error:
            raise BadValueError(f"these weights do not fit: {error}") from None
        self._trained = True

    def train(self, samples: Samples, pairs: Array, coherence: int) -> Training | None:
        """The first training, on known symbols. Stored weights are kept, or carried on from."""
        if self._trained and not self._policy.retrains:
            return None
        order = Retrain(fresh=not self._trained)
        if self._policy.tracks_clusters or self._spec.train_on == "replay":
            self._tracker.learn(samples, pairs, coherence)
        if self._spec.train_on == "replay":
            reality = self._reality_of_training(samples, pairs, coherence)
            return self._fit(self._replay_lesson(order, reality))
        return self._fit(self._known_lesson(samples, pairs, order))

    @property
    def can_retrain(self) -> bool:
        return self._trained and self._policy.retrains

    def skip(self, block: Block) -> None:
        """Lets a frame go by. Only its pilots are kept."""
        self._recent.append((block.pilots, block.pilot_pairs))
        self.frames_since_training += 1
        self._longest_wait = max(self._longest_wait, self.frames_since_training)

    def update(self, block: Block) -> Training | None:
        """Takes in a frame, and retrains if the policy says so."""
        self.context = None
        if not self._trained:
            return self._start_on(block)
        if not self._policy.retrains:
            return None
        self.skip(block)
        if self._policy.tracks_clusters:
            self._tracker.track(block.pilots, block.pilot_pairs, block.samples)
        order = self._policy.decide(self)
        if order is None:
            return None
        self.retrainings += 1
        if order.data == "replay":
            return self._fit(self._replay_lesson(order, self._reality_of(block)))
        return self._fit(self._known_lesson(*self._recent_examples(block, order), order))

    def _start_on(self, block: Block) -> Training | None:
        """With no training symbols, the first frame stands in for them."""
        if len(block.pilots) < len(self._setup.alphabet.shape):
            raise RunError(
                "a learned detector has nothing to learn these senders from; set training_symbols "
                "or frame.pilots"
            )
        self._recent.append((block.pilots, block.pilot_pairs))
        if not self._policy.tracks_clusters:
            return self.train(block.pilots, block.pilot_pairs, len(block.pilots))
        self._tracker.track(block.pilots, block.pilot_pairs, block.samples)
        return self._fit(self._replay_lesson(Retrain(fresh=True), self._reality_of(block)))

    def _recent_examples(self, block: Block, order: Retrain) -> tuple[Samples, Array]:
        if order.window > (self._recent.maxlen or 0):
            self._recent = deque(self._recent, order.window)
        pieces = list(self._recent)[-order.window :]
        if order.data == "decisions":
            pieces.append((block.samples, checked_log_probs(self._detector, block).argmax(axis=1)))
        samples, pairs = zip(*pieces, strict=True)
        return np.concatenate(samples), np.concatenate(pairs)

    def _reality_of(self, block: Block) -> Reality:
        clusters = self._tracker.moving or self._tracker.clusters
        pilots = len(block.pilots)
        rng = self._setup.rng

        def observe(most: int) -> Observed:
            chosen = rng.permutation(len(block.samples))[:most]
            return clusters.at(pilots + chosen).assign(block.samples[chosen], rng)

        def in_order() -> tuple[Samples, Array, Clusters]:
            pairs = np.r_[block.pilot_pairs, np.full(len(block.samples), UNKNOWN)]
            return np.concatenate([block.pilots, block.samples]), pairs, clusters

        if self._tracker.moving is not None:
            self.context = clusters.at(slice(pilots, None))
        return Reality(
            observe, block.pilots, block.pilot_pairs, clusters.at(slice(pilots)), in_order
        )

    def _reality_of_training(self, samples: Samples, pairs: Array, coherence: int) -> Reality:
        """The last symbols are kept to judge by: theirs are the gains that the clusters have."""
        kept = min(len(samples) // 4, coherence)

        def observe(most: int) -> Observed:
            known = self._tracker.known()
            order = self._setup.rng.permutation(max(len(known.samples) - kept, 1))
            return known.part(order[:most])

        last = slice(len(samples) - kept, None)
        return Reality(
            observe,
            samples[last],
            pairs[last],
            self._tracker.clusters,
            self._tracker.known_in_order,
        )

    def _replay_lesson(self, order: Retrain, reality: Reality) -> Lesson:
        clusters = self._tracker.clusters
        pairs = len(clusters.centres)
        size = min(max(_REPLAYED_PER_EPOCH, _REPLAYED_PER_PAIR * pairs), _MOST_TARGETS // pairs)

        def draw() -> Examples:
            samples = clusters.replay(self._noise, size)
            return Examples(samples, clusters.posteriors(samples))

        return Lesson(
            draw=draw,
            size=size,
            fresh=order.fresh,
            epochs=order.epochs,
            clusters=clusters,
            drift=self.drift,
            noise_components=self._spec.noise_components,
            reality=reality,
            is_tracked=keeps_clusters(self._policy),
        )

    def _known_lesson(self, samples: Samples, pairs: Array, order: Retrain) -> Lesson:
        every_pair = np.arange(self._setup.alphabet.size)[:, None]

        def draw() -> Examples:
            shuffled = self._setup.rng.permutation(len(samples))
            return Examples(samples[shuffled], (every_pair == pairs[shuffled]).astype(np.float32))

        return Lesson(
            draw,
            len(samples),
            order.fresh,
            order.epochs,
            None,
            math.inf,
            self._spec.noise_components,
        )

    def _fit(self, lesson: Lesson) -> Training:
        training = self._detector.fit(lesson) or Training()
        if not isinstance(training, Training):
            who = type(self._detector).__name__
            raise RunError(f"{who}.fit must return None or Training(operations, losses)")
        self._fit_operations += training.operations
        if self._is_tracking:
            self._taught = lesson.clusters or self._tracker.clusters
        if not self._trained:
            self.first_losses = [float(loss) for loss in training.losses]
        self._trained = True
        self.frames_since_training = 0
        return training
