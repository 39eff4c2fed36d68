"""The training symbols. Nodes send and hear them whatever their behaviour."""

import numpy as np

from wplnc_sim.engine.radio import Radio
from wplnc_sim.engine.signals import Header
from wplnc_sim.mac.planner.hops import Hop
from wplnc_sim.nodes.receiver import Receiver
from wplnc_sim.nodes.specs import Steps
from wplnc_sim.nodes.world import World
from wplnc_sim.phy.pilots import known_symbols
from wplnc_sim.tools.errors import RunError


def send_training(world: World, radio: Radio, hop: Hop) -> Steps:
    constellation, row = world.frame_format.constellation, hop.pilot_rows[radio.name]
    symbols = known_symbols(constellation, world.schedule.training_symbols)[row]
    yield world.env.timeout(world.schedule.trained[hop])
    samples = world.formats[radio.name].constellation.points[symbols].astype(np.complex64)
    yield radio.send(world.env.now, samples, Header(pilot_row=row, training=True))


def hear_training(world: World, radio: Radio, receiver: Receiver) -> Steps | None:
    """The steps that train this receiver, if there are training symbols still to come for it."""
    schedule, senders = world.schedule, receiver.senders
    own = [hop for _, hop in schedule.parts(radio.name) if hop.hears.get(radio.name) == senders]
    overheard = [hop for _, hop in schedule.parts(senders[0]) if hop.senders == senders]
    # A node with a part in the schedule may be busy while others are trained.
    candidates = own if schedule.parts(radio.name) else overheard
    hop = next((hop for hop in candidates if hop in schedule.trained), None)
    if hop is not None and schedule.trained[hop] >= world.env.now:
        return _hear(world, radio, receiver, hop)
    needs = any((s.trainer and not s.spec.weights) or s.csi == "training" for s in receiver.seats)
    if hop is not None and needs:
        raise RunError(
            "a learned detector missed the training symbols: call node.receiver before the "
            "behaviour's first yield"
        )
    return None


def _hear(world: World, radio: Radio, receiver: Receiver, hop: Hop) -> Steps:
    start = world.schedule.trained[hop]
    yield world.env.timeout(start - world.env.now)
    # Whether or not anything here learns, so that adding a learner shifts no later noise.
    deviation = world.training_noise(receiver.senders[0], radio.name)
    heard = yield radio.receive_in_noise(start, world.schedule.training_symbols, deviation)
    receiver.train(heard, [hop.pilot_rows[sender] for sender in receiver.senders])
