"""How rival relays agree, at no cost, on which of them forwards."""

from wplnc_sim.mac.base import Bid


class Election:
    """Those that stand at one tick. The most frames win, then the strongest."""

    def __init__(self, time: int) -> None:
        self.time = time
        self._bids: dict[str, Bid] = {}

    def stand(self, relay: str, bid: Bid) -> None:
        self._bids[relay] = bid

    def winner(self) -> tuple[str, Bid]:
        def merit(relay: str) -> tuple[int, float, str]:
            bid = self._bids[relay]
            return len(bid.frames), bid.strength, relay

        best = max(self._bids, key=merit)
        return best, self._bids[best]
