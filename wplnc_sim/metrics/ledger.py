"""The one party that knows what was sent. Nodes report to it, and it tells them nothing back."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from wplnc_sim.channel.air_interface import AirInterface
from wplnc_sim.channel.radio import Medium
from wplnc_sim.channel.signals import Reception
from wplnc_sim.engine.trace import as_json
from wplnc_sim.metrics.access import AccessScores
from wplnc_sim.metrics.accounts import VANISHED, FlowAccount, InFlight, Loss
from wplnc_sim.metrics.detections import Detections
from wplnc_sim.metrics.errors import left_out
from wplnc_sim.metrics.scores import ATTEMPT, DELIVERED, FrameScore, Level, Metric, Timing
from wplnc_sim.netcode.packet import FrameId, Packet
from wplnc_sim.receiver.receiver import Receiver
from wplnc_sim.tools.arrays import Symbols

_MOST_CAUSES = 64


class Ledger:
    """Is told what was offered, sent, detected, delivered and dropped: see `nodes.reporter`.

    Only an arrival is final. A frame counts as lost once a node has dropped it, or `horizon` later
    ones of its flow have been issued; if it arrives after all, that is taken back.
    """

    def __init__(
        self,
        flows: Mapping[tuple[str, str], FlowAccount],
        air: AirInterface,
        timing: Timing,
        horizon: int,
        medium: Medium,
        *,
        may_detect_late: bool,
        is_random_access: bool,
    ) -> None:
        trace, overtime = medium.trace, medium.overtime
        self.flows = flows
        self.timing = timing
        self.total = FrameScore(timing)
        # At least two: a sender may begin its next frame on the tick at which the last is detected.
        kept = horizon if may_detect_late else 2
        self.detections = Detections(flows, timing, medium, kept)
        self.access = AccessScores(timing, trace, overtime) if is_random_access else None
        self.guesses: dict[tuple[str, str], FrameScore] = defaultdict(lambda: FrameScore(timing))
        """By node, and by the name that its behaviour gave them."""
        self.metrics: dict[tuple[str, str], Metric] = defaultdict(Metric)
        self.on_record: Callable[[str, str, float, int], None] | None = None
        """Is shown each recorded value, after its node and name and before its time."""
        self.queues: dict[str, Level] = defaultdict(lambda: Level(timing))
        """By each relay that reports on its queue."""
        self.carriers: set[str] = set()
        """The nodes that have sent frames or control frames."""
        self.frames_issued = 0
        self.packets_sent = 0
        """Each row of a train counts."""
        self.frames_delivered = 0
        self.frames_in_flight = 0
        self.last_issue = timing.origin
        self.last_settled = timing.origin
        self.last_moved = timing.origin
        """The latest time at which a frame that had not yet arrived was taken, sent or settled."""
        self._frame_length = air.frame_format.length
        self._horizon = horizon
        self._causes: set[str] = set()
        self._first_destinations = {
            (source, other): first
            for (source, first), account in flows.items()
            for other in account.also_for
        }
        self._clock = medium.clock
        self._witness = medium.witness
        self._trace = trace
        self._overtime = overtime

    def overflowed(self, flow: tuple[str, str], offered: int) -> None:
        self.flows[flow].count_drop(offered, "source_queue")
        if self._trace.sinks and offered >= self.timing.counted_from:
            # It never got a number.
            frame = FrameId._make((*flow, None))
            self._trace.write(
                "drop", frame.source, offered, offered, frames=[frame], cause="source_queue"
            )

    def left_source_queue(self, flow: tuple[str, str], since: int, now: int, length: int) -> None:
        self.flows[flow].queue.add(since, now, length)

    def left_relay_queue(self, relay: str, since: int, now: int, length: int, batch: int) -> None:
        self.queues[relay].add(since, now, length, batch)

    def issued(self, frame: FrameId, batch: int, offered: int, now: int) -> None:
        source, destination, number = frame
        account = self.flows[source, destination]
        in_flight = account.in_flight
        while in_flight:
            oldest = next(iter(in_flight))
            if oldest + in_flight[oldest].count > number - self._horizon + 1:
                break
            self._lose(account, oldest, VANISHED)
        in_flight[number] = InFlight(offered, now, source, batch)
        account.issued += batch
        self.frames_issued += batch
        self.frames_in_flight += batch
        self.last_issue = now
        self._note_movement(now + 1)
        if self._trace.sinks:
            sent_to = self._first_destinations.get(frame[:2], frame.destination)
            write = partial(self._trace.write, frames=[frame], sent_to=sent_to)
            self._overtime.count(now + 1, write, "offer", frame.source, offered, now)

    def _note_movement(self, time: int) -> None:
        """The run lasts at least to the end of the exchange that holds that time."""
        if time > self.last_moved:
            self.last_moved = time
            if time > self._overtime.begins:
                self._overtime.put_off(self.timing.end_of_exchange(time))

    def sent(self, node: str, packet: Packet, now: int) -> None:
        self.detections.note_sent(node, packet, now)
        self.packets_sent += len(packet.symbols)
        is_moving = False
        for source, destination, number in packet.frames:
            if account := self.flows.get((source, destination)):
                self.carriers.add(node)
                is_moving |= account.note_sending(number, node, now)
                for other in account.also_for:
                    is_moving |= self.flows[source, other].note_sending(number, node, now)
        if is_moving and now + self._frame_length > self.last_moved:
            self._note_movement(now + self._frame_length)
        if self.access is not None:
            self.access.note_sent(now)

    def signalled(self, node: str) -> None:
        self.carriers.add(node)

    def sent_again(self, frame: FrameId, now: int) -> None:
        self.flows[frame[:2]].retransmissions += now >= self.timing.counted_from
        self.last_issue = now
        self._note_movement(now + 1)

    def detected(self, receiver: Receiver, heard: Reception) -> None:
        self.detections.note_learning(receiver, heard)
        if self.has_taken_on_all(receiver, heard):
            self.detections.mark(receiver, heard)

    def has_taken_on_all(self, receiver: Receiver, heard: Reception) -> bool:
        """Under random access a detector is scored only if it took on exactly those who sent."""
        if self.access is None:
            return True
        return self.access.are_all_that_sent(receiver.node, heard.start, receiver.senders)

    def resolved(
        self, node: str, heard: Reception, senders: Sequence[str], packets: Sequence[Packet]
    ) -> None:
        assert self.access is not None
        self.access.mark(node, heard, senders, packets)
        if self._trace.sinks and senders:
            self._witness.resolved(heard, bool(packets))

    def checked(self, node: str, frames: Sequence[FrameId], passed: bool) -> None:
        if self._trace.sinks and frames:
            self._witness.checked_frames(node, frames, passed)

    def acknowledged(self, frame: FrameId) -> None:
        if self._trace.sinks:
            now = self._clock.now
            self._trace.emit("acknowledged", frame.source, now, now, frames=[frame])

    def decoded(self, node: str, packet: Packet, now: int, failed: Sequence[int]) -> None:
        """Every decoding counts towards the bit errors. One that is intact settles the frame."""
        (frame,), symbols, _, missing = packet
        if (account := self._account_of(frame)) is None:
            return
        number = frame.number
        entry = account.in_flight.get(number) or account.losses.get(number)
        if not failed and self._trace.sinks:
            wrong = int(account.errors_in(number, symbols)[:, 1].sum())
            details = {"frames": [frame], "bit_errors": wrong, "duplicate": entry is None}
            self._trace.emit("deliver", node, now, now, **details)
        if entry is None:
            if not failed:
                self._overtime.count(now, account.note_duplicate)
            return
        rows = len(symbols)
        bits = account.payload_bits
        errors = account.errors_in(number, symbols)
        self._note_settling(now + (rows - 1) * self.timing.exchange)
        if failed:
            others = set(range(rows)).difference(failed)
            account.score.add(left_out(errors, others), entry.offered, bits, ATTEMPT, now)
            missing = missing.union(failed)
        if missing:
            if len(missing) == rows:
                return
            errors = left_out(errors, missing)
        account.score.add(errors, entry.offered, bits, DELIVERED, now)
        if type(entry) is Loss:
            self._revive(account, number, entry)
        delivered = rows - len(missing)
        silence = now - self._settle(account, number, delivered).last_seen
        if silence > account.longest_silence:
            account.longest_silence = silence
        self.frames_delivered += delivered
        if self.access is not None:
            self.access.note_delivered(frame.destination, frame, now)
        if account.file is not None:
            payload = account.payloads.frames(number, rows)
            for row in set(range(rows)) - missing:
                account.file.add(number + row, payload[row] ^ symbols[row])

    def _account_of(self, frame: FrameId) -> FlowAccount | None:
        """Returns None for an id that a behaviour has made up."""
        account = self.flows.get(frame[:2])
        return account if account and 0 <= frame.number < account.issued else None

    def _note_settling(self, time: int) -> None:
        if time > self.last_settled:
            self.last_settled = time
            self._note_movement(time)

    def _settle(self, account: FlowAccount, first: int, count: int) -> InFlight:
        """Takes so many frames of a batch out of flight."""
        entry = account.in_flight[first]
        entry.settled += count
        self.frames_in_flight -= count
        if entry.settled == entry.count:
            del account.in_flight[first]
        return entry

    def discarded(self, node: str, frame: FrameId, cause: str, now: int) -> None:
        if self._trace.sinks:
            self._trace.emit("discard", node, now, now, frames=[frame], cause=cause)

    def dropped(self, node: str, frame: FrameId, cause: str, now: int) -> None:
        """The latest cause stands: an earlier one can only have stopped another copy."""
        self._causes.add(cause)
        if len(self._causes) > _MOST_CAUSES:
            raise ValueError(f"the limit is {_MOST_CAUSES} different causes of drops in a run")
        if (account := self._account_of(frame)) is None:
            return
        self.discarded(node, frame, cause, now)
        if (loss := account.losses.get(frame.number)) is not None:
            self._revive(account, frame.number, loss)
        first = account.first_in_batch(frame.number)
        if first in account.in_flight:
            lag = (frame.number - first) * self.timing.exchange
            offered = self._settle(account, first, 1).offered
            account.lose(frame.number, Loss(offered + lag, now + lag, node, cause))
            self._note_settling(now + lag)

    def _lose(self, account: FlowAccount, first: int, cause: str) -> None:
        entry = self._settle(account, first, account.in_flight[first].count)
        for row in range(entry.count):
            offered = entry.offered + row * self.timing.exchange
            account.lose(first + row, Loss(offered, entry.last_seen, entry.node, cause))

    def _revive(self, account: FlowAccount, number: int, loss: Loss) -> None:
        account.revive(number, loss)
        self.frames_in_flight += 1

    def guessed(self, node: str, name: str, frame: FrameId, symbols: Symbols, now: int) -> None:
        if (account := self._account_of(frame)) is not None:
            bits = account.payload_bits
            errors = account.errors_in(frame.number, symbols)
            score = self.guesses[node, name]
            self._overtime.count(now, score.add, errors, now - 1, bits, DELIVERED, now)

    def recorded(self, node: str, name: str, value: float, now: int) -> None:
        self._overtime.count(now, self._record, node, name, value, now)

    def _record(self, node: str, name: str, value: float, now: int) -> None:
        if now >= self.timing.counted_from:
            self.metrics[node, name].add(value)
        if self.on_record is not None:
            self.on_record(node, name, value, now)

    def logged(self, node: str, message: str, values: Mapping[str, object], now: int) -> None:
        if self._trace.sinks:
            frames = [value for value in values.values() if type(value) is FrameId]
            details = {"message": message, "values": as_json(values), "frames": frames}
            self._trace.emit("log", node, now, now, **details)

    def close(self, now: int, is_drained: bool) -> None:
        """Makes the losses final. If the network was left to drain, that is all that is missing.

        Otherwise a frame that nobody dropped is lost once it has been off the air for twice as
        long as any of its flow that went on.
        """
        for flow, account in self.flows.items():
            silent_since = now - 2 * account.longest_silence
            for number, entry in list(account.in_flight.items()):
                if is_drained or entry.last_seen < silent_since:
                    self._lose(account, number, VANISHED)
            if not is_drained:
                self._revive_those_seen_since(account, silent_since)
            if self._trace.sinks:
                self._trace_losses(flow, account)
        self.flush()

    def _trace_losses(self, flow: tuple[str, str], account: FlowAccount) -> None:
        for number, (offered, time, node, cause) in account.losses.items():
            if offered >= self.timing.counted_from:
                frames = [FrameId(*flow, number)]
                self._trace.write("drop", node, time, time, frames=frames, cause=cause)
                # Time no longer passes, and there may be millions.
                self._trace.flush()

    def _revive_those_seen_since(self, account: FlowAccount, time: int) -> None:
        vanished = (each for each in account.losses.items() if each[1].cause == VANISHED)
        for number, loss in [each for each in vanished if each[1].last_seen >= time]:
            self._revive(account, number, loss)

    def flush(self) -> None:
        """Adds up what was logged. The total gets each exchange's rows from all flows together."""
        tables = [account.score.flush() for account in self.flows.values()]
        self.total.add_up(np.hstack(tables))
        for score in self.guesses.values():
            score.flush()
        self.detections.flush()
        if self.access is not None:
            self.access.flush()
