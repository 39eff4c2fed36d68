"""One run, from a scenario to its results."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wplnc_sim.engine.trace import Event
from wplnc_sim.experiment import clock
from wplnc_sim.experiment.expectations import evaluate
from wplnc_sim.experiment.measure import Measurement
from wplnc_sim.experiment.network import Network
from wplnc_sim.experiment.provenance import plugin_files
from wplnc_sim.experiment.recorder import Recorder
from wplnc_sim.experiment.result import FORMAT, FORMAT_VERSION, Result
from wplnc_sim.scenario import Scenario
from wplnc_sim.version import __version__

Progress = Callable[[float], None]


def simulate(
    scenario: Scenario,
    record: bool = False,
    film: bool = False,
    trace: Callable[[Event], None] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Ctrl-C ends the run after the current exchange, with a result marked `partial`."""
    network = Network(scenario)
    scorer = network.world.scorer
    recorder = Recorder(network, film) if record else None
    network.world.trace.sinks += [trace] if trace else []
    planned, partial = scorer.unsettled, False
    with _deferred_interrupt() as interrupts:
        for _ in clock.exchanges(network):
            if interrupts:
                partial = True
                break
            if progress is not None:
                progress(1 - scorer.unsettled / planned)
    scorer.close(count_in_flight_as_lost=not partial)
    measurement = Measurement(network, clock.duration(network, partial))
    data = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "simulator": __version__,
        "partial": partial,
        "seed": scenario.seed,
        "scenario": scenario.to_dict(),
        "plugins": plugin_files(scenario),
        **measurement.fields(),
    }
    data["expectations"] = [] if partial else evaluate(scenario, data)
    data["sampling"] = {path: sums._asdict() for path, sums in measurement.moments.items()}
    return Result(data, recorder.finish(), recorder.weights()) if recorder else Result(data)


@contextmanager
def _deferred_interrupt() -> Iterator[list[int]]:
    """Notes a first Ctrl-C instead of raising it. A second one raises as usual."""
    interrupts: list[int] = []
    usual = signal.default_int_handler
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not usual:
        yield interrupts
        return

    def note(number: int, frame: object) -> None:
        interrupts.append(number)
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, note)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, usual)
