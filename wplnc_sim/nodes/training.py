"""The training symbols. Nodes send and hear them whatever their behaviour."""

import numpy as np

from wplnc_sim.engine.radio import Radio
from wplnc_sim.engine.signals import Header
from wplnc_sim.errors import RunError
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.specs import Steps
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.pilots import known_symbols


def send_training(world: World, radio: Radio, senders: tuple[str, ...]) -> Steps:
    constellation, row = world.frame_format.constellation, senders.index(radio.name)
    symbols = known_symbols(constellation, world.schedule.training_symbols)[row]
    yield world.env.timeout(world.schedule.training_starts[senders])
    samples = world.formats[radio.name].constellation.points[symbols].astype(np.complex64)
    yield radio.send(world.env.now, samples, Header(pilot_row=row, training=True))


def hear_training(world: World, radio: Radio, receiver: Receiver) -> Steps | None:
    """The steps that train this receiver, if there are training symbols still to come for it."""
    start = world.schedule.training_starts.get(receiver.senders)
    if start is not None and start >= world.env.now:
        return _hear(world, radio, receiver, start)
    if start is not None and any(
        (s.trainer and not s.spec.weights) or s.csi == "training" for s in receiver.seats
    ):
        raise RunError(
            "a learned detector missed the training symbols: call node.receiver before the "
            "behaviour's first yield"
        )
    return None


def _hear(world: World, radio: Radio, receiver: Receiver, start: int) -> Steps:
    yield world.env.timeout(start - world.env.now)
    # Whether or not anything here learns, so that adding a learner shifts no later noise.
    radio.noise_deviation = world.training_noise(receiver.senders[0], radio.name)
    heard = yield radio.receive(start, world.schedule.training_symbols)
    radio.noise_deviation = 1
    receiver.train(heard)
