"""Run many sessions' requests together, and lend each session a cache."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, count, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from judou.engine.decider import Decider, lean_to_stops, rule_out_commas
from judou.engine.english import english_places
from judou.engine.pauses import UNKNOWN_PAUSE, WORD_BREAK_MS
from judou.engine.requests import Job, Lease, Request, Screen, Window
from judou.engine.review import ask
from judou.model.backends.base import MAX_BATCH, Logits
from judou.model.gate import REACH
from judou.model.loading import Model
from judou.model.vocabulary import SILENCE
from judou.options import Options
from judou.sentences.stages import stages_for
from judou.text.guards import Guard

_CACHE_TOKENS = 10  # a session's cache takes up as much of a batch as this many tokens

type _Answers = list[tuple[Job, list[int]]]


class Stepper:
    """What all the sessions of one `Punctuator` share."""

    def __init__(self, model: Model, options: Options) -> None:
        self.options = options
        self.guard = Guard(options.protected_phrases, commas="，" in options.marks)
        self.stages = stages_for(options)
        self.steps = 0  # of the network, so far
        self._backend, self.reviewer = model.backend, model.reviewer
        #: Clauses end so often, and a short look-ahead is so cheap, that a gate would only delay them.
        self.gate = model.backend.gate if options.unit == "sentence" and options.lookahead_tokens > REACH else None
        self.knows_silence = model.backend.knows_silence
        self._decide = Decider(options.marks)
        self._lock = threading.Lock()
        self._serials = count(1)
        self._holders: dict[int, int] = {}  # slot to its lease's serial, least recently used first
        self._returns: list[tuple[int, int]] = []
        self._fresh = iter(range(1, self._backend.slots))

    def holds(self, lease: Lease) -> bool:
        """Whether the lease's cache is still there. If so, it stays there for the job's next window."""
        if self._holders.get(lease.slot) != lease.serial:
            lease.slot = 0
        return bool(lease.slot)

    def release(self, lease: Lease) -> None:
        """Let another session have the lease's slot. Any thread may call this, even while jobs run."""
        if lease.slot:
            self._returns.append((lease.slot, lease.serial))
            lease.slot = 0

    def run(self, jobs: Iterable[Job]) -> None:
        """Run jobs to their ends. The network waits until no job asks the gate, which makes its batches larger."""
        started = ((job, request) for job in jobs if (request := next(job, None)))
        screens: list[tuple[Job, Screen]] = []
        windows: list[tuple[Job, Window]] = []
        paused: list[tuple[Job, Request]] = []
        with self._lock:
            while True:
                paused += islice(started, MAX_BATCH - len(paused) - len(windows))
                for job, request in paused:
                    if isinstance(request, Screen):
                        screens.append((job, request))
                    else:
                        windows.append((job, request))
                if screens:
                    answers, screens = self._screen(screens), []
                elif windows:
                    answers, windows = self._step(windows), []
                else:
                    return
                paused = [(job, request) for job, answer in answers if (request := _resume(job, answer))]

    def _screen(self, asking: list[tuple[Job, Screen]]) -> _Answers:
        assert self.gate
        percents = self.gate.end_percents([s.tokens for _, s in asking], [s.length for _, s in asking])
        return list(zip([job for job, _ in asking], percents, strict=True))

    def _step(self, asking: list[tuple[Job, Window]]) -> _Answers:
        """Windows are batched only with others of their shape, so none is ever padded."""
        windows = [window for _, window in asking]
        for window in windows:  # these become the last to be evicted, and there are slots enough for them all
            if window.lease.slot:
                self._holders[window.lease.slot] = self._holders.pop(window.lease.slot)
        groups: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
        for place, window in enumerate(windows):
            groups[window.length, window.settle, not window.lease.slot].append(place)
            if window.settle and not window.lease.slot:
                self._lend(window.lease)
        logits: dict[int, Logits] = {}
        for (length, _, _), group in groups.items():
            size = max(self._backend.batch_tokens // (length + _CACHE_TOKENS), 1)
            for start in range(0, len(group), size):
                places = group[start : start + size]
                logits.update(zip(places, self._label([windows[place] for place in places]), strict=True))
        verdicts = self._judge(windows, [logits[place] for place in range(len(windows))])
        return list(zip([job for job, _ in asking], verdicts, strict=True))

    def _label(self, windows: list[Window]) -> Logits:
        """Logits [window, token, class], for windows of one shape."""
        length, settle = windows[0].length, windows[0].settle
        slots = np.array([window.lease.slot for window in windows])
        pauses = _pauses(windows)
        apart = None if pauses is None else pauses.reshape(-1, length) >= WORD_BREAK_MS
        logits = self._backend.label([window.tokens for window in windows], length, slots, settle, apart)
        self.steps += 1
        return logits.swapaxes(0, 1)

    def _judge(self, windows: list[Window], logits: list[Logits]) -> list[list[int]]:
        """Each token is decided by itself, so windows of all shapes go together, end to end."""
        if self.reviewer:
            for place, opinion in ask(self.reviewer, windows).items():
                opinion.mix_into(logits[place])
        for window, own in zip(windows, logits, strict=True):
            if window.tokens[-1] == SILENCE:
                rule_out_commas(own[-2])
            lean_to_stops(own, english_places(window.tokens[-window.length :]))
        verdicts = self._decide(np.concatenate(logits), _pauses(windows)).tolist()
        return [verdicts[start:stop] for start, stop in pairwise(accumulate(map(len, logits), initial=0))]

    def _lend(self, lease: Lease) -> None:
        slot = self._returned_slot() or next(self._fresh, 0) or next(iter(self._holders))
        self._holders.pop(slot, None)
        self._backend.clear(slot)
        lease.slot, lease.serial = slot, next(self._serials)
        self._holders[slot] = lease.serial

    def _returned_slot(self) -> int:
        while self._returns:
            slot, serial = self._returns.pop()
            if self._holders.get(slot) == serial:
                return slot
        return 0


def _pauses(windows: list[Window]) -> NDArray[np.int64] | None:
    """Those of all the windows end to end, unless none has any."""
    if not any(window.pauses for window in windows):
        return None
    return np.array([pause for window in windows for pause in window.pauses or [UNKNOWN_PAUSE] * window.length])


def _resume(job: Job, answer: list[int]) -> Request | None:
    try:
        return job.send(answer)
    except StopIteration:
        return None
