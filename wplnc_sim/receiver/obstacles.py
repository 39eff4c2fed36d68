"""Which detectors can serve a receiver whose links are not flat."""

import math
from collections.abc import Sequence
from typing import Any

from wplnc_sim.detectors.base import DetectorSetup
from wplnc_sim.detectors.context_trainer import needs_context
from wplnc_sim.detectors.sequence import SEQUENCE_DETECTORS
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.phy.frame import FrameFormat
from wplnc_sim.phy.multipath import Profile, lags_of
from wplnc_sim.phy.trellis import MAX_STATES, memory
from wplnc_sim.receiver.spread import Spread
from wplnc_sim.tools.seeds import Seeds

_KEYS_FOR_ANY_LINK = ("type", "retrain", "weights", "window")


def trellis_obstacle(profiles: Sequence[Profile], layout: FrameFormat) -> str | None:
    """Why no equaliser can serve these links, if none can."""
    if layout.ofdm is not None:
        return None
    rate = math.lcm(*(each.delay.denominator for each in profiles))
    delays = [int(each.delay * rate) for each in profiles]
    held = memory(lags_of(delays, [each.taps for each in profiles], rate, min(delays)))
    size = layout.constellation.size
    if size**held <= MAX_STATES:
        return None
    return (
        f"its delays and taps need a trellis that remembers {held} symbols of {size} points, "
        f"which is {size}^{held} states, and the limit is {MAX_STATES}; use fewer taps, delays "
        "that lie closer together, fewer points or waveform: ofdm"
    )


def takes_raw_samples(spec: Any, alphabet: Alphabet) -> bool:
    """Whether it learns from a window or from whole frames, and so needs no equaliser."""
    if not isinstance(spec, LearnedSpec):
        return False
    setup = DetectorSetup(alphabet, Seeds(0).rng())
    return needs_context(spec.build(setup), spec, setup)


def detector_obstacle(
    spec: Any, csi: str, alphabet: Alphabet, spread: Spread, layout: FrameFormat
) -> str | None:
    """Why this detector cannot serve there, if it cannot. `csi` is the scenario's."""
    cause = spread.described(layout)
    if isinstance(spec, LearnedSpec):
        return _learner_obstacle(spec, alphabet, layout, cause)
    has_stand_in = spec.is_built_in and spec.type_name in SEQUENCE_DETECTORS
    if spread.needs_context(layout) and not has_stand_in:
        return (
            f"{spec.type_name!r} takes one sample a symbol, and cannot work with {cause}; use map"
        )
    fewest = spread.fewest_pilots(len(alphabet.shape))
    if (spec.csi or csi) in ("pilots", "tracked") and layout.pilots < fewest:
        return (
            f"needs at least {fewest} pilots to estimate its senders' delays and taps; "
            "raise frame.pilots or use csi: perfect"
        )
    return None


def _learner_obstacle(spec: Any, alphabet: Alphabet, layout: FrameFormat, cause: str) -> str | None:
    name = repr(spec.type_name)
    if takes_raw_samples(spec, alphabet):
        return (
            f"{name} learns from a window of symbols, which OFDM has not" if layout.ofdm else None
        )
    detector = spec.build(DetectorSetup(alphabet, Seeds(0).rng()))
    if not (spec.is_built_in and detector.builds_on_clusters) or spec.train_on != "replay":
        key = "window" if spec.is_built_in else "context_window"
        advice = "" if spec.type_name == "mixture" or layout.ofdm else f"; give it a {key}"
        return f"{name} learns from single samples here, and cannot work with {cause}{advice}"
    policy = dict(spec.retrain)
    if policy["type"] not in ("track", "never") or policy.get("every", 1) != 1:
        return f"with {cause}, {name} retrains on every frame or on none; use track or never"
    for key, field in type(spec).model_fields.items():
        if key not in _KEYS_FOR_ANY_LINK and getattr(spec, key) != field.default:
            return f"{key} would affect nothing: with {cause}, {name} learns only delays and taps"
    return None
