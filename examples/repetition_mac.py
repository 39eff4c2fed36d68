"""Irregular repetition slotted ALOHA (G. Liva, 2011), which needs no acknowledgements.

A node sends each frame a few times within a round of slots. One copy that arrives alone lets the
receiver take that frame out of the collisions that hold the others, which may free further frames.

wplnc run examples/repetition_mac.yaml --plugin examples/repetition_mac.py
"""

from typing import Annotated

from wplnc_sim import Contender, about, mac

# How many copies a frame gets, with the chance of each number.
COPIES = {2: 0.5, 3: 0.5}


@mac("repetition")
def repetition(
    contender: Contender,
    round_slots: Annotated[int, about("Slots in a round", ge=max(COPIES))] = 16,
):
    """Sends two or three copies of each frame, in random slots of one round."""
    rng = contender.rng
    while True:
        slot = yield contender.next_slot()
        # A frame that turns up within a round waits for the next one.
        round_begins = slot + -slot % round_slots
        copies = rng.choice(list(COPIES), p=list(COPIES.values()))
        chosen = sorted(round_begins + rng.choice(round_slots, copies, replace=False))
        for wanted in chosen:
            while slot < wanted:
                slot = yield contender.next_slot()
            # The frame stays waiting until its last copy has gone.
            is_acknowledged = yield contender.send(keep=wanted != chosen[-1])
            if is_acknowledged:
                break
