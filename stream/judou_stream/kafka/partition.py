"""One input partition's sessions: records in, and the records that must be written out."""

from dataclasses import dataclass, field

from aiokafka import ConsumerRecord
from msgspec.structs import replace

from judou.engine.stepper import Stepper
from judou.errors import JudouError
from judou.records import Draft, Reason, Sentence
from judou_stream.intake.reader import Intake
from judou_stream.intake.wire import NATIVE_HEADER, Codec, Rejection, session_of
from judou_stream.kafka import metrics, state
from judou_stream.kafka.detours import Detours, Waiting
from judou_stream.kafka.polls import Fetched
from judou_stream.kafka.transactions import Record, Writes
from judou_stream.runner import Runner, Saved
from judou_stream.settings import Settings

_KEY_BYTES = 1024  # of a rejected record's key that are passed on


@dataclass
class Changes:
    """Output with the state that produced it. It is all encoded, so the model may go on while it is written."""

    checkpoint: state.Checkpoint
    sessions: dict[bytes, bytes | None] = field(default_factory=dict)
    published: list[Record] = field(default_factory=list)
    rejected: list[Record] = field(default_factory=list)
    drafts: list[Record] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)  # of the sentences
    sent_ms: int | None = None  # the timestamp of the first record in the oldest poll that had output

    @property
    def has_output(self) -> bool:
        return bool(self.published or self.rejected)

    def extend(self, later: Changes) -> None:
        self.checkpoint = later.checkpoint
        self.sessions |= later.sessions
        self.published += later.published
        self.rejected += later.rejected
        self.drafts += later.drafts
        self.reasons += later.reasons
        if self.sent_ms is None and later.has_output:
            self.sent_ms = later.sent_ms

    def writes(self, number: int, settings: Settings, counts: dict[str, int]) -> Writes:
        """Output follows its input's partition, whatever partitioner the producer used."""
        by_topic: dict[str, list[Record]] = {
            settings.sentences_topic: self.published,
            settings.rejected_topic: self.rejected,
            settings.state_topic: [*self.sessions.items(), (state.CHECKPOINT_KEY, state.pack(self.checkpoint))],
        }
        return {(topic, number % counts[topic]): records for topic, records in by_topic.items() if records}


class _AlreadyHeard(Exception):
    """A record is read again only because another session was behind at the last checkpoint."""


class Partition:
    """`receive` a poll's records, run the `runner` and the `detours`, and `take_changes`. It knows no broker."""

    def __init__(
        self,
        number: int,
        settings: Settings,
        stepper: Stepper,
        checkpoint: state.Checkpoint,
        sessions: dict[str, Saved],
    ) -> None:
        self.number = number
        self.next_offset = checkpoint.next_offset
        self._checkpoint = checkpoint
        self._codec = Codec(settings.codec)
        self._changes = Changes(checkpoint)
        self.runner = Runner(stepper, Intake(settings, self._codec), checkpoint.next_epoch)
        self.runner.restore(sessions)
        self.detours = Detours(self.runner.table)

    def release(self) -> None:
        """Give back every session's cache."""
        self.runner.table.release()
        self.detours.release()

    def restart_quiet(self) -> None:
        self.runner.table.restart_quiet(self.runner.clock.heard_ms)

    def receive(self, fetched: Fetched) -> None:
        self.runner.clock.observe(fetched.at_ms, caught_up=fetched.caught_up)
        for record in fetched.records:
            try:
                self._take(record)
            except _AlreadyHeard:
                continue
            except JudouError as error:
                if record.offset >= self._checkpoint.read_to:
                    self._reject(record.key, record.offset, str(error))
        if fetched.records:
            self._changes.sent_ms = fetched.records[0].timestamp
        self.next_offset = fetched.end

    def take_changes(self) -> Changes:
        """All that has happened since the last call."""
        changes = self._changes
        for output in self.runner.table.take_output() + self.detours.take_output():
            records = changes.drafts if isinstance(output, Draft) else changes.published
            records.append((output.session_id.encode(), self._codec.encode(output)))
            if isinstance(output, Sentence):
                changes.reasons.append(output.reason)
        for session_id, saved in self.runner.take_changes().items():
            if detour := self.detours.by_session.get(session_id):
                saved = detour.saved
            changes.sessions[state.SESSION_PREFIX + session_id.encode()] = state.pack(saved) if saved else None
        changes.checkpoint = self._new_checkpoint()
        self._changes = Changes(changes.checkpoint)
        return changes

    def _new_checkpoint(self) -> state.Checkpoint:
        restored, behind = self._checkpoint, self.detours.offsets
        if self.next_offset < restored.read_to:  # it is still catching up with the last owner
            behind = {name: max(offset, self.next_offset) for name, offset in restored.behind.items()} | behind
        return replace(
            restored,
            next_offset=min([self.next_offset, *behind.values()]),
            next_epoch=max([self.runner.table.next_epoch, *self.detours.next_epochs]),
            behind=behind,
            read_to=max(self.next_offset, restored.read_to) if behind else 0,
        )

    def _take(self, record: ConsumerRecord) -> None:
        runner, restored = self.runner, self._checkpoint
        session_id, notes = "", None

        def identify(claimed: str | None) -> str:
            """The intake calls this before it changes any notes."""
            nonlocal session_id, notes
            session_id = session_of(record.key, claimed, restored.partitions)
            if record.offset < restored.behind.get(session_id, restored.read_to):
                raise _AlreadyHeard
            notes = runner.intake.memory.get(session_id)
            return session_id

        segments = runner.intake.read(record.value, identify, native=NATIVE_HEADER in record.headers)
        waiting = Waiting(segments, record.offset, runner.clock.heard_ms, record.timestamp, notes)
        if segments and not self.detours.take(session_id, waiting):
            runner.add(segments, record.timestamp)
        metrics.SEGMENTS.inc(len(segments))

    def _reject(self, key: bytes | None, offset: int, cause: str) -> None:
        key = key[:_KEY_BYTES] if key else None
        origin = (self._checkpoint.topic, self.number, offset)
        rejection = Rejection(cause, *origin, key.decode(errors="replace") if key else None)
        self._changes.rejected.append((key, self._codec.encode(rejection)))
