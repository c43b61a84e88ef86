"""A set of sessions: which are open, which have changed, and whose time has run out."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator

from judou.engine.session import Session, SessionState
from judou.engine.stepper import Job, Stepper
from judou.records import Output, Segment

_RETRY_MS = 120_000  # how long an ended session still knows a retry: Kafka's default delivery timeout


class _Timer(OrderedDict[str, int]):
    """Session ids with the time at which each was last touched, oldest first."""

    def touch(self, session_id: str, now_ms: int) -> None:
        self[session_id] = now_ms
        self.move_to_end(session_id)

    def take_due(self, since_ms: int, most_left: int | None = None) -> list[str]:
        """Remove the ids untouched since then, and the oldest of any beyond `most_left`."""
        due = []
        while self and (next(iter(self.values())) <= since_ms or (most_left is not None and len(self) > most_left)):
            due.append(self.popitem(last=False)[0])
        return due


class SessionTable:
    """`hear` and `tick` return jobs for the stepper. Once those have run, `take_output` has what they published.

    `now_ms` is any clock that never runs backwards. It should stand still while input is waiting to be read.
    """

    def __init__(self, stepper: Stepper, next_epoch: int = 0) -> None:
        self._stepper = stepper
        self._options = options = stepper.options
        self.next_epoch = next_epoch
        self.max_sessions = options.max_sessions
        self.sessions: dict[str, Session] = {}
        self.changed: set[str] | None = None  # set it to have the ids of changed and dropped sessions gathered
        self.on_expiry: Callable[[str], object] = lambda session_id: None
        self._outputs: list[list[Output]] = []
        self._idle, self._short, self._long, self._ended = (_Timer() for _ in range(4))
        self._drafted: dict[str, int] = {}
        self._drafts_wanted: dict[str, None] = {}

    @property
    def open_sessions(self) -> int:
        return len(self._idle)

    def restore(self, session_id: str, state: SessionState, now_ms: int) -> None:
        """Take over a stored session. Its quiet starts afresh."""
        self.sessions[session_id] = Session(session_id, state, self._stepper)
        for timer in (self._ended,) if state.ended else (self._idle, self._short, self._long):
            timer.touch(session_id, now_ms)

    def restart_quiet(self, now_ms: int) -> None:
        for timer in (self._idle, self._short, self._long):
            timer.update(dict.fromkeys(timer, now_ms))

    def hear(self, segments: Iterable[Segment], now_ms: int) -> Iterator[Job]:
        """Each segment is a step of its own, so marks do not depend on how segments are grouped into calls."""
        by_session: dict[str, list[tuple[Segment, list[Output]]]] = defaultdict(list)
        for segment in segments:
            by_session[segment.session_id or ""].append((segment, self._new_output()))
        return (self._hear(session_id, queue, now_ms) for session_id, queue in by_session.items())

    def tick(self, now_ms: int) -> Iterator[Job]:
        """Act on quiet, end idle sessions and any beyond the limit, and publish drafts."""
        options = self._options
        for timer, wait_ms in ((self._short, options.short_quiet_ms), (self._long, options.long_quiet_ms)):
            for session_id in timer.take_due(now_ms - wait_ms):
                out = self._new_output()
                self.sessions[session_id].quiet(out, long=timer is self._long)
                if out:
                    self._note_change(session_id)
        for session_id in self._ended.take_due(now_ms - _RETRY_MS, self.max_sessions):
            self._drop(session_id)
        expired = self._idle.take_due(now_ms - options.session_idle_ms, self.max_sessions)
        jobs = [self._expire(session_id, self._new_output(), now_ms) for session_id in expired]
        for session_id in list(self._drafts_wanted):
            if session_id in self._idle and self._may_draft(session_id, now_ms):
                jobs.append(self.sessions[session_id].draft(self._new_output()))
        return iter(jobs)

    def end_all(self, now_ms: int) -> Iterator[Job]:
        return iter([self._expire(session_id, self._new_output(), now_ms) for session_id in self._idle])

    def take_output(self) -> list[Output]:
        """In the order of the segments that caused it."""
        outputs, self._outputs = self._outputs, []
        return [output for group in outputs for output in group]

    def _new_output(self) -> list[Output]:
        self._outputs.append([])
        return self._outputs[-1]

    def _hear(self, session_id: str, queue: list[tuple[Segment, list[Output]]], now_ms: int) -> Job:
        for segment, out in queue:
            session = self.sessions.get(session_id)
            if session and session.is_retry(segment):
                continue
            if session is None or session.state.ended:
                if segment.end and not segment.text:
                    continue  # there is nothing to end
                self._ended.pop(session_id, None)
                session = self.sessions[session_id] = Session(session_id, SessionState(self.next_epoch), self._stepper)
                self.next_epoch += 1
            standing = session.state.partial
            if segment.text and (segment.final or not standing or standing.text != segment.text):
                self._short.touch(session_id, now_ms)
                self._long.touch(session_id, now_ms)
            elif standing and standing.text and not segment.text:  # withdrawn, so the sentence may close again
                self._short.touch(session_id, now_ms)
            self._idle.touch(session_id, now_ms)
            yield from session.hear(segment, out)
            self._note_change(session_id)
            if segment.end:
                self._retire(session_id, now_ms)
            elif self._options.drafts and self._may_draft(session_id, now_ms):
                yield from session.draft(out)

    def _may_draft(self, session_id: str, now_ms: int) -> bool:
        """If so, the draft counts as sent."""
        if session_id in self._drafted and now_ms - self._drafted[session_id] < self._options.draft_interval_ms:
            return False
        self._drafts_wanted.pop(session_id, None)
        self._drafted[session_id] = now_ms
        return True

    def _expire(self, session_id: str, out: list[Output], now_ms: int) -> Job:
        yield from self.sessions[session_id].expire(out)
        self.on_expiry(session_id)
        self._note_change(session_id)
        self._retire(session_id, now_ms)

    def _retire(self, session_id: str, now_ms: int) -> None:
        for ids in (self._idle, self._short, self._long, self._drafted, self._drafts_wanted):
            ids.pop(session_id, None)
        if self.sessions[session_id].state.recent:
            self._ended.touch(session_id, now_ms)
        else:
            self._drop(session_id)

    def _drop(self, session_id: str) -> None:
        del self.sessions[session_id]
        if self.changed is not None:
            self.changed.add(session_id)

    def _note_change(self, session_id: str) -> None:
        if self.changed is not None:
            self.changed.add(session_id)
        if self._options.drafts:
            self._drafts_wanted[session_id] = None
