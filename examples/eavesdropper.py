"""An eavesdropper near one source. The relay's XOR then gives away the far source's frame too.

wplnc run examples/eavesdropper.yaml --plugin examples/eavesdropper.py
"""

from wplnc_sim import Node, behaviour


@behaviour("eavesdropper")
def eavesdropper(node: Node):
    """Decodes what it hears, and has its guesses scored."""
    last_id = last_symbols = None
    while True:
        heard = yield node.listen()
        if len(heard.headers) != 1:
            node.record("collisions")
            continue
        (sender,) = heard.headers
        symbols = node.receiver(sender).detect(heard)
        if len(heard.frames) == 1:
            last_id, last_symbols = heard.frames[0], symbols
            node.score("near", last_id, symbols)
        elif last_id in heard.frames:
            (other,) = set(heard.frames) - {last_id}
            node.score("far", other, symbols ^ last_symbols)
