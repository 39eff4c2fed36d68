"""A scenario's random access: its defaults, and what cannot work with it."""

from typing import Any

from wplnc_sim.access.specs import RandomAccessSpec
from wplnc_sim.netcode.addressing import NUMBER_BITS
from wplnc_sim.nodes.specs import RelaySpec
from wplnc_sim.phy.alphabet import most_senders
from wplnc_sim.phy.constellation import constellation
from wplnc_sim.scenario.model import Scenario
from wplnc_sim.tools.errors import BadValueError

_USUAL_MAX_SENDERS = 4
# Collisions are no mishap here, so a frame gets many more tries than on a schedule.
_USUAL_RETRIES = 100


def random_access_of(scenario: Scenario) -> RandomAccessSpec | None:
    return scenario.mac if isinstance(scenario.mac, RandomAccessSpec) else None


def detected_senders(scenario: Scenario) -> int:
    """How many of a collision's senders a receiver takes on."""
    return dict(scenario.mac)["max_senders"] if scenario.scheme == "pnc" else 1


def header_bits(scenario: Scenario) -> int:
    """Room for the number of each frame that a receiver may find in one packet."""
    if random_access_of(scenario) is None:
        return 0
    may_combine = scenario.scheme != "routing" and any(
        isinstance(node, RelaySpec) for node in scenario.nodes.values()
    )
    flows = sum(len(flow.directions) for flow in scenario.flows)
    return NUMBER_BITS * min(max(detected_senders(scenario), 1 + may_combine), flows)


def with_access_defaults(scenario: Scenario) -> Scenario:
    mac = random_access_of(scenario)
    if mac is None:
        if scenario.senders == "pilots":
            problem = "on a schedule receivers are told who sends; choose a mac such as aloha"
            raise BadValueError(problem, "senders")
        return scenario
    _check_settings(scenario)
    filled: dict[str, Any] = {
        "senders": scenario.senders or "pilots",
        "mac": mac.model_copy(update={"max_senders": _max_senders(scenario, mac)}),
    }
    if scenario.arq is not None and "retries" not in scenario.arq.model_fields_set:
        filled["arq"] = scenario.arq.model_copy(update={"retries": _USUAL_RETRIES})
    return scenario.model_copy(update=filled)


def _max_senders(scenario: Scenario, mac: RandomAccessSpec) -> int:
    size = constellation(scenario.modulation).size
    most = most_senders(size)
    if mac.max_senders is not None and mac.max_senders > most:
        problem = f"the limit is {most} senders of {size} points, not {mac.max_senders}"
        raise BadValueError(problem, "mac", "max_senders")
    return mac.max_senders or min(most, _USUAL_MAX_SENDERS)


def _check_settings(scenario: Scenario) -> None:
    if scenario.frame.crc == "none":
        problem = "random access needs a CRC to tell whose frame it has; set frame.crc to crc32"
        raise BadValueError(problem, "mac")
    if scenario.scheme == "analog":
        raise BadValueError("analog needs the scheduled mac; use pnc, nc or routing", "scheme")
    if scenario.training_symbols:
        problem = "would affect nothing: under random access receivers learn from each frame"
        raise BadValueError(problem, "training_symbols")
    for name, node in scenario.nodes.items():
        if not isinstance(node, RelaySpec):
            continue
        if node.hnc not in (None, "xor"):
            problem = "random access needs xor: only an XOR of frames has a header and a CRC"
            raise BadValueError(problem, "nodes", name, "hnc")
        if not node.check_crc:
            problem = "under random access only the CRC tells a relay whose frame it has"
            raise BadValueError(problem, "nodes", name, "check_crc")
