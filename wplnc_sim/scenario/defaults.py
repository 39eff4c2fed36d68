"""Fills in the defaults that depend on other keys."""

from typing import Any

from wplnc_sim.detectors.specs import LearnedSpec, ModelBasedSpec
from wplnc_sim.nodes.specs import EndSpec
from wplnc_sim.scenario.access import random_access_of, with_access_defaults
from wplnc_sim.scenario.coding import decoding_of, frame_format, usual_hnc, with_code_defaults
from wplnc_sim.scenario.graph import graph_of
from wplnc_sim.scenario.joint_flows import joint_flow, joint_indices, may_have_joint_flows
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.scenario.plan import relays_of
from wplnc_sim.tools.registry import Spec

DEFAULT_TRAINING_SYMBOLS = 2048
DEFAULT_FRAMES = 1000


def fill_defaults(scenario: Scenario) -> Scenario:
    def with_csi(spec: Spec) -> Spec:
        return _filled(spec, csi=scenario.csi) if isinstance(spec, ModelBasedSpec) else spec

    scenario = with_code_defaults(with_access_defaults(scenario))
    layout = frame_format(scenario)
    if scenario.eb_n0_db is not None:
        scenario = scenario.model_copy(update={"snr_db": scenario.eb_n0_db + layout.es_over_eb_db})
    relays = {
        name: _filled(
            relay, hnc=usual_hnc(scenario), decoding=decoding_of(scenario, name, relay, layout)
        ).model_copy(
            update={
                "detector": with_csi(relay.detector),
                "compare": {label: with_csi(spec) for label, spec in relay.compare.items()},
            }
        )
        for name, relay in relays_of(scenario).items()
    }
    ends = {
        name: node.model_copy(update={"detector": with_csi(node.detector)})
        for name, node in scenario.nodes.items()
        if isinstance(node, EndSpec) and node.detector is not None
    }
    detectors = [dict(node)["detector"] for node in (*relays.values(), *ends.values())]
    learns = any(map(_needs_training, detectors))
    learns |= any(relay.hnc == "learned" for relay in relays.values())
    learns &= random_access_of(scenario) is None
    stop = _filled(scenario.stop, frames=None if scenario.stop.time_s else DEFAULT_FRAMES)
    links = tuple(_filled(link, snr_db=scenario.snr_db) for link in scenario.links)
    scenario = scenario.model_copy(
        update={"nodes": scenario.nodes | relays | ends, "links": links, "stop": stop}
    )
    filled: Scenario = _filled(scenario, training_symbols=DEFAULT_TRAINING_SYMBOLS * learns)
    return filled


def with_forwarded_xors(given: Scenario, filled: Scenario) -> Scenario:
    """Spells out `forwards`, while `given` still shows which relays were left to the planner."""
    if not may_have_joint_flows(filled):
        return filled
    links, topology = graph_of(filled)
    flows = list(filled.flows)
    for index in joint_indices(filled, topology):
        joint = joint_flow(filled.model_copy(update={"nodes": given.nodes}), topology, links, index)
        forwards = {relay: joint.names_in(mask) for relay, mask in joint.usual.items()}
        flows[index] = flows[index].model_copy(update={"forwards": forwards})
    return filled.model_copy(update={"flows": tuple(flows)})


def _needs_training(spec: Spec) -> bool:
    return not spec.weights if isinstance(spec, LearnedSpec) else dict(spec)["csi"] == "training"


def _filled(params: Any, **defaults: Any) -> Any:
    unset = {key: value for key, value in defaults.items() if getattr(params, key) is None}
    return params.model_copy(update=unset)
