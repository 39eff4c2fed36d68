"""A relay with its own forwarding rule: it stays silent when it doubts what it heard.

wplnc run examples/cautious_relay.yaml --plugin examples/cautious_relay.py
"""

import numpy as np

from wplnc_sim import Node, behaviour


@behaviour("cautious_relay", relays=True)
def cautious_relay(node: Node, most_errors: float = 1.0):
    """Forwards a frame only if its soft output expects at most `most_errors` wrong bits."""
    _, multiple_access = next(node.slots())
    receiver = node.receiver(*multiple_access.senders)
    while True:
        heard = yield node.listen()
        if len(heard.frames) != 2:
            continue
        expected_errors = np.exp(-np.logaddexp(0, np.abs(receiver.llrs(heard)))).sum()
        node.record("expected_errors", expected_errors)
        if expected_errors <= most_errors:
            yield node.send_frame(receiver.detect(heard), heard.frames)
