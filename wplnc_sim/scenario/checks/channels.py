"""Refuses delays, taps, antennas and waveforms where they cannot work, or would affect nothing."""

from collections.abc import Sequence

from wplnc_sim.channel.mixer import MOST_SAMPLES
from wplnc_sim.detectors.specs import LearnedSpec
from wplnc_sim.equalisation.bounds import ChannelBounds
from wplnc_sim.phy.alphabet import Alphabet
from wplnc_sim.receiver.obstacles import (
    detector_obstacle,
    takes_raw_samples,
)
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.scenario.planning.channels import profile_of
from wplnc_sim.scenario.planning.plan import Plan, detectors_at
from wplnc_sim.tools.errors import BadValueError, KeyPath, quoted

MAX_PATHS = 256
MOST_FADING_GAINS = 2**24
"""For one frame over one link."""
_SAME_AT_ANY_RATE = ("frequency_offset", "iq_imbalance")


def check_gains(scenario: Scenario) -> None:
    for index, link in enumerate(scenario.links):
        antennas = {name: scenario.nodes[name].antennas for _, name in link.directions}
        given = len(link.gain.antennas)
        if given and {*antennas.values(), 1} != {given, 1}:
            found = " and ".join(f"{quoted(name)} has {count}" for name, count in antennas.items())
            advice = "; write a link for each direction" if given in antennas.values() else ""
            problem = f"gives gains for {given} antenna(s), but {found}{advice}"
            raise BadValueError(problem, "links", index, "gain")
        paths = max(antennas.values()) * (
            len(link.band_limited_paths) or sum(tap.magnitude > 0 for tap in link.taps)
        )
        key = "paths" if link.paths else "profile" if link.profile else "taps"
        if paths > MAX_PATHS:
            what = "taps" if link.taps else "paths"
            problem = f"the limit is {MAX_PATHS} for a link's {what} times its antennas"
            raise BadValueError(f"{problem}, not {paths}", "links", index, key)
        if link.band_limited_paths and scenario.waveform is None:
            problem = "needs waveform: rrc or ofdm; under rectangular pulses, use taps"
            raise BadValueError(problem, "links", index, key)
    is_shaped = scenario.waveform is not None and scenario.waveform.type == "rrc"
    for name, node in () if is_shaped else scenario.nodes.items():
        if node.clock_ppm:
            problem = "needs waveform: rrc, whose pulses can be sampled at any time"
            raise BadValueError(problem, "nodes", name, "clock_ppm")


def check_channels(scenario: Scenario, planned: Plan) -> None:
    _check_antennas(scenario, planned)
    has_antennas = any(node.antennas > 1 for node in scenario.nodes.values())
    if not (has_antennas or scenario.waveform or planned.frame_format.guard):
        return
    _check_impairments(scenario, planned)
    _check_fading(scenario, planned)
    for node, rule in planned.schedule.listenings():
        if rule.origins:
            _check_relayed_sum(scenario, planned, node, rule.origins, *rule.senders)
        elif rule.takes == "control":
            check_receiver(scenario, planned, node, rule.senders, is_detected=False)
        for senders in rule.groups:
            check_receiver(scenario, planned, node, senders, is_detected=True)


def _check_antennas(scenario: Scenario, planned: Plan) -> None:
    schedule = planned.schedule
    listeners = {node for hop in schedule.hops for node in hop.hears}
    for name, node in scenario.nodes.items():
        if node.antennas > 1 and node.is_built_in and name not in listeners:
            problem = "would affect nothing: these are for receiving, and this node gets no frames"
            raise BadValueError(problem, "nodes", name, "antennas")
        samples = schedule.slot * node.antennas * planned.air.samples_per_symbol[name]
        if samples > MOST_SAMPLES:
            problem = f"the limit for a frame at {quoted(name)} is {MOST_SAMPLES} samples"
            raise BadValueError(f"{problem} over all antennas, not {samples}", "frame")


def _check_impairments(scenario: Scenario, planned: Plan) -> None:
    """Refuses an unstated sample rate, with which a swept delay would change their strength."""
    for name, node in scenario.nodes.items():
        rate = planned.air.samples_per_symbol[name]
        for place, spec in enumerate(node.receiver):
            if (
                rate > 1
                and not scenario.samples_per_symbol
                and planned.frame_format.pulse is None
                and spec.type_name not in _SAME_AT_ANY_RATE
            ):
                problem = (
                    f"{spec.type_name} acts on each sample, so its harm depends on how many a "
                    f"symbol has; write samples_per_symbol, which must be a multiple of {rate}"
                )
                raise BadValueError(problem, "nodes", name, "receiver", place)


def _check_fading(scenario: Scenario, planned: Plan) -> None:
    for index, link in enumerate(planned.links[: len(scenario.links)]):
        is_held = link.fading is None or dict(link.fading).get("block") in ("slot", "exchange")
        if is_held and link.motion is None:
            continue
        antennas = max(scenario.nodes[name].antennas for _, name in link.directions)
        gains = (
            (len(link.band_limited_paths) or profile_of(link, antennas).tail + 1)
            * antennas
            * planned.schedule.slot
        )
        if gains > MOST_FADING_GAINS:
            problem = (
                f"changes within a frame, which then has {gains} gains over its taps and antennas; "
                f"the limit is {MOST_FADING_GAINS}, so use shorter frames"
            )
            if link.motion is not None:
                raise BadValueError(problem, "links", index)
            raise BadValueError(f"{problem}, or block: slot", "links", index, "fading")


def bounds_at(
    scenario: Scenario, planned: Plan, node: str, senders: Sequence[str]
) -> ChannelBounds:
    """Returns what that node's receiver for these senders is built for."""
    if planned.contention is not None:
        senders = list(planned.topology.graph.predecessors(node))
    return planned.air.bounds(node, [planned.profile(sender, node) for sender in senders])


def check_receiver(
    scenario: Scenario, planned: Plan, node: str, senders: tuple[str, ...], is_detected: bool
) -> None:
    bounds = bounds_at(scenario, planned, node, senders)
    if bounds.is_flat:
        return
    layout = planned.frame_format
    alphabet = Alphabet([planned.air.formats[sender].constellation for sender in senders])
    detectors = dict(detectors_at(scenario, node, is_detected))
    for path, spec in detectors.items():
        if obstacle := detector_obstacle(spec, scenario.csi, alphabet, bounds, layout):
            raise BadValueError(obstacle, *path)
        if isinstance(spec, LearnedSpec) and not takes_raw_samples(spec, alphabet):
            _check_learners_pilots(scenario, planned, node, senders, bounds, spec, path)


def _check_learners_pilots(
    scenario: Scenario,
    planned: Plan,
    node: str,
    senders: Sequence[str],
    bounds: ChannelBounds,
    spec: LearnedSpec,
    path: KeyPath,
) -> None:
    """Refuses too few pilots where only they can show the taps."""
    fewest = bounds.fewest_for_taps(len(senders))
    if not bounds.has_memory or scenario.frame.pilots >= fewest:
        return
    need = f"needs at least {fewest} pilots to"
    if any(dict(planned.link(sender, node).fading or {}).get("block") for sender in senders):
        raise BadValueError(f"{need} find taps that fade in blocks; raise frame.pilots", *path)
    if getattr(spec.retrain, "data", None) == "pilots":
        raise BadValueError(f"{need} retrain on; raise frame.pilots, or use data: replay", *path)


def _check_relayed_sum(
    scenario: Scenario, planned: Plan, node: str, senders: Sequence[str], relay: str
) -> None:
    """An end must equalise the other's link to the relay, followed by its own from there."""
    uplinks = [planned.profile(sender, relay) for sender in senders]
    bounds = planned.air.relayed_bounds(relay, uplinks, node, planned.profile(relay, node))
    fewest = bounds.fewest_pilots(len(senders))
    if scenario.csi != "perfect" and scenario.frame.pilots < fewest > len(senders):
        need = (
            f"{quoted(node)} needs at least {fewest} to estimate its taps through {quoted(relay)}"
        )
        raise BadValueError(f"{need}; raise frame.pilots or use csi: perfect", "frame", "pilots")
