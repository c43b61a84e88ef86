"""Hear a long segment a slice at a time, so that other sessions do not wait for it.

Its session leaves the partition's table, and the session's later records queue behind it. Until a record has been heard
to its end, the session is stored as it stood before that record, and the checkpoint names the record's offset. So the
next owner of the partition hears that record again, from its start.
"""

import copy
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from judou.engine.pausing import Pausable
from judou.engine.table import SessionTable
from judou.records import Output, Segment
from judou_stream.intake.recognisers.common import Notes
from judou_stream.runner import Saved, saved_as

_LONG_CHARS = 1000  # in one record
_RECORD_WORK = 32  # what a record costs beside its text, in characters
#: The most that a partition keeps waiting. Beyond either, it works them off before it reads on.
_MOST_WORK, _MOST_DETOURS = 2_000_000, 64


class Waiting(NamedTuple):
    """One record, which the intake has read."""

    segments: list[Segment]
    offset: int
    now_ms: int
    sent_ms: int
    notes: Notes | None  # of its session, from before it was read

    @property
    def characters(self) -> int:
        return sum(len(segment.text or "") for segment in self.segments)


class Detour:
    """One session's waiting records, and a table that holds only that session."""

    def __init__(self, session_id: str, home: SessionTable) -> None:
        self._session_id = session_id
        self.records: deque[Waiting] = deque()
        self.table = SessionTable(home.stepper)
        self._job: Pausable | None = None  # that hears the first record
        home.move(session_id, self.table)
        self._note_state()

    @property
    def saved(self) -> Saved | None:
        return saved_as(self._state, self.records[0].notes)

    def work(self, must_pause: Callable[[], bool]) -> Waiting | None:
        """Go on with the first record, and return it if it has now been heard."""
        stepper, record = self.table.stepper, self.records[0]
        if self._job is None:
            self.table.queue(record.segments, record.now_ms, record.sent_ms)
            self._job = Pausable(next(self.table.hear()), stepper)
        stepper.run([self._job.go_on(must_pause)])
        if not self._job.done:
            return None
        self._job = None
        self.records.popleft()
        if self.records:
            self._note_state()
        return record

    def _note_state(self) -> None:
        session = self.table.sessions.get(self._session_id)
        self._state = copy.deepcopy(session.state) if session else None


class Detours:
    """Those of one partition, whose table is `home`."""

    def __init__(self, home: SessionTable) -> None:
        self._home = home
        self.by_session: dict[str, Detour] = {}  # in the order of their turns
        self._work = 0
        self._outputs: list[Output] = []

    @property
    def is_overloaded(self) -> bool:
        return self._work > _MOST_WORK or len(self.by_session) > _MOST_DETOURS

    @property
    def offsets(self) -> dict[str, int]:
        """Each session's first record that has not been heard to its end."""
        return {session_id: detour.records[0].offset for session_id, detour in self.by_session.items()}

    @property
    def next_epochs(self) -> list[int]:
        return [detour.table.next_epoch for detour in self.by_session.values()]

    def take(self, session_id: str, record: Waiting) -> bool:
        """Whether the record must take a detour. If so, it has joined one."""
        if session_id not in self.by_session:
            if record.characters <= _LONG_CHARS:
                return False
            self._home.stepper.run(self._home.hear())  # the session's earlier records may be among these
            self.by_session[session_id] = Detour(session_id, self._home)
        self.by_session[session_id].records.append(record)
        self._work += record.characters + _RECORD_WORK
        return True

    def work(self, must_pause: Callable[[], bool]) -> None:
        """Give the next detour its turn."""
        session_id, detour = next(iter(self.by_session.items()))
        if heard := detour.work(must_pause):
            self._work -= heard.characters + _RECORD_WORK
            self._outputs += detour.table.take_output()
            self._home.note_change(session_id)
        del self.by_session[session_id]
        if detour.records:
            self.by_session[session_id] = detour
        else:
            detour.table.move(session_id, self._home)

    def take_output(self) -> list[Output]:
        outputs, self._outputs = self._outputs, []
        return outputs

    def release(self) -> None:
        for detour in self.by_session.values():
            detour.table.release()


def work_for(seconds: float, partitions: Sequence[Detours]) -> None:
    """Share the time among the partitions that have detours. Each gets one step at least."""
    busy = [detours for detours in partitions if detours.by_session]
    for detours in busy:
        _work_until(time.monotonic() + seconds / len(busy), detours)


def _work_until(deadline: float, detours: Detours) -> None:
    def must_pause() -> bool:
        return time.monotonic() >= deadline and not detours.is_overloaded

    detours.work(must_pause)
    while detours.by_session and not must_pause():
        detours.work(must_pause)
