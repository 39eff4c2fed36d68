"""The training symbols. Nodes send and hear them whatever their behaviour."""

import numpy as np

from wplnc_sim.engine.radio import Radio
from wplnc_sim.engine.signals import Header
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.specs import Steps
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.pilots import known_symbols


def send_training(world: World, radio: Radio, senders: tuple[str, ...]) -> Steps:
    constellation, row = world.frame_format.constellation, senders.index(radio.name)
    symbols = known_symbols(constellation, world.schedule.training_symbols)[row]
    yield world.env.timeout(world.schedule.training_starts[senders])
    samples = constellation.points[symbols].astype(np.complex64)
    yield radio.send(samples, Header(pilot_row=row, training=True))


def hear_training(world: World, radio: Radio, receiver: Receiver) -> Steps:
    start = world.schedule.training_starts.get(receiver.senders, -1)
    if start >= world.env.now:
        yield world.env.timeout(start - world.env.now)
        # Whether or not anything here learns, so that adding a learner shifts no later noise.
        receiver.train((yield radio.receive(world.schedule.training_symbols)))
