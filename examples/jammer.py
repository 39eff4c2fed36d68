"""A duty-cycled jammer. It keeps no schedule, so its bursts land on whatever is on the air.

wplnc run examples/jammer.yaml --plugin examples/jammer.py
"""

from typing import Annotated

from wplnc_sim import Node, about, behaviour


@behaviour("jammer")
def jammer(
    node: Node,
    duty: Annotated[float, about("Share of the time on the air", gt=0, le=1)] = 0.1,
    burst: Annotated[int, about("Symbols in a burst", ge=1)] = 500,
):
    """Sends bursts of Gaussian noise."""
    while True:
        noise = node.rng.normal(scale=0.5**0.5, size=(burst, 2)) @ [1, 1j]
        yield node.send(noise)
        node.record("bursts")
        yield node.wait(round(burst * (1 - duty) / duty))
