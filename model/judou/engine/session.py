"""One stream of speech: its stored state, and what each event does to it."""

import copy
import hashlib

import msgspec
from msgspec import Struct

from judou.engine import verdicts
from judou.engine.stepper import Job, Lease, Stepper, Window
from judou.engine.times import timed_words
from judou.engine.transcript import Cut, Transcript
from judou.options import MAX_LOOKAHEAD
from judou.records import Draft, Output, Segment, Sentence, SessionEnd
from judou.shape import CONTEXT
from judou.text.gaps import has_mark, without_marks
from judou.vocabulary import HISTORY

STRIDE = CONTEXT  # the most tokens that one step settles
_INNER_LOOKAHEAD = 8  # at least, within a long segment, where more look-ahead delays nothing
#: By the tokens that have followed it, the chance from which a sentence end is committed before the whole look-ahead.
#: The bar dips at four tokens, to publish most sentences by then. After that, little delay is left to save.
_SURE_PERCENT = (101, 101, 72, 62, 48, 75)
#: The chance of a sentence end from which a short quiet closes the sentence. It is low because it is judged with no
#: token after it: roughly 70% of true ends reach it, and 6% of places inside a phrase.
_COMPLETE_PERCENT = 8
_MAX_OPEN_CHARS = 8000  # with the limits on a segment, this bounds every record
_MAX_CONTEXT_CHARS = 40  # of one token
_MAX_PARTIAL_WORDS = 2000
_MAX_DRAFT_TOKENS = 400  # of a partial, that the network looks at
_RECENT_SEGMENTS = 128
_PRINT_BYTES = 8

_encode = msgspec.msgpack.Encoder(order="deterministic").encode


class SessionState(Struct, omit_defaults=True):
    """All that outlives a restart. It holds text, never ids or caches, so any model can take it over."""

    epoch: int
    transcript: Transcript = msgspec.field(default_factory=Transcript)
    seq: int = 0  # of the next sentence
    context: list[str] = []  # the last tokens published
    speaker: str | None = None
    partial: Segment | None = None
    last_input_seq: int | None = None
    recent: bytes = b""  # prints of the last segments that had a `seq`
    ended: bool = False  # kept for a while, only to know a retry


class Session:
    """Its methods append what they publish to `out`. Those that need the network are jobs for a `Stepper`."""

    __slots__ = ("_draft", "_lease", "_options", "_stepper", "_unsettled", "id", "state")

    def __init__(self, session_id: str, state: SessionState, stepper: Stepper) -> None:
        self.id = session_id
        self.state = state
        self._options = options = stepper.options
        self._stepper = stepper
        self._lease = Lease()
        transcript = state.transcript
        #: How many of the last tokens are not in the cache. Every uncommitted token is among them.
        self._unsettled = max(
            len(transcript.words) - transcript.committed,
            min(options.lookahead_tokens, len(state.context) + len(transcript.words)),
        )
        #: The last draft's `seq` and text. A restored session may have shown one, so it starts from one never sent.
        self._draft = (0, "" if not (state.seq or transcript.words or state.partial) else "\n")

    def is_retry(self, segment: Segment) -> bool:
        return segment.seq is not None and _print(segment) in self.state.recent

    def hear(self, segment: Segment, out: list[Output]) -> Job:
        state = self.state
        if segment.seq is not None:
            restarted = state.last_input_seq is not None and segment.seq < state.last_input_seq
            state.recent = (b"" if restarted else state.recent[_PRINT_BYTES * (1 - _RECENT_SEGMENTS) :]) + _print(
                segment
            )
            state.last_input_seq = segment.seq
        partial, state.partial = state.partial, None
        if partial and segment.end and not (segment.text or "").strip():
            yield from self._take(partial, out)
        elif partial:  # its text is replaced, but not who speaks or the meta
            speaker = partial.speaker if segment.speaker is None else segment.speaker
            meta = partial.meta if segment.meta is None else segment.meta
            segment = msgspec.structs.replace(segment, speaker=speaker, meta=meta)
        if segment.final or segment.end:
            yield from self._take(segment, out)
        elif segment.words and len(segment.words) + sum(len(word.text) for word in segment.words) > _MAX_PARTIAL_WORDS:
            start, end = segment.words[0].start_ms, segment.words[-1].end_ms
            state.partial = msgspec.structs.replace(segment, words=None, start_ms=start, end_ms=end)
        else:
            state.partial = segment
        if segment.end:
            self._end(out)

    def expire(self, out: list[Output]) -> Job:
        return self.hear(Segment(end=True), out)

    def quiet(self, out: list[Output], *, long: bool) -> None:
        """Close the open sentence: after a long quiet regardless, and after a short one if it looks complete."""
        if long or self._looks_complete():
            self._close("quiet", out)

    def draft(self, out: list[Output]) -> Job:
        """Publish the text after the last sentence, if it has changed. A partial is labelled but leaves no trace."""
        view = self.state.transcript
        if (partial := self.state.partial) and partial.text:
            yield from self._restore_cache()
            before = len(view.words)
            view = Transcript(*map(copy.copy, msgspec.structs.astuple(view)))
            view.append(partial, self._options.existing_marks == "redo")
            if length := self._unsettled + min(len(view.words) - before, _MAX_DRAFT_TOKENS):
                yield from self._step(view, self._unsettled + len(view.words) - before, length, 0)
            view.verdicts += [verdicts.UNHEARD] * (len(view.words) - len(view.verdicts))
        self._show_draft(view.draft(self._stepper.guard), out)

    def _show_draft(self, text: str, out: list[Output]) -> None:
        if (self.state.seq, text) != self._draft and (text or self._draft[1]):
            self._draft = (self.state.seq, text)
            out.append(Draft(self.id, self.state.epoch, self.state.seq, text))

    def _take(self, segment: Segment, out: list[Output]) -> Job:
        """Add final text: step over it, and publish the sentences that it settles."""
        state, options = self.state, self._options
        transcript = state.transcript
        if segment.speaker is not None and segment.speaker != state.speaker:
            self._close("speaker", out)
            state.speaker = segment.speaker
        if (segment.text or segment.continues) and not self._stepper.holds(self._lease):
            yield from self._restore_cache()
        before = len(transcript.words)
        transcript.append(segment, options.existing_marks == "redo")
        self._unsettled += len(transcript.words) - before
        while len(transcript.verdicts) < len(transcript.words):
            waiting = self._unsettled
            settle = min(max(waiting - options.lookahead_tokens, 0), STRIDE)
            length = min(waiting, STRIDE + max(options.lookahead_tokens, _INNER_LOOKAHEAD))
            is_last = segment.end and length == waiting  # nothing will read the cache again
            yield from self._step(transcript, waiting, length, 0 if is_last else settle)
            self._unsettled -= settle
            if not is_last:
                self._commit(len(transcript.words) - self._unsettled, out)
        if segment.text and not segment.end:
            self._commit(self._sure_count(), out)
            if len("".join(transcript.words)) + len("".join(transcript.gaps)) > _MAX_OPEN_CHARS:
                self._close("length", out)

    def _step(self, transcript: Transcript, waiting: int, length: int, settle: int) -> Job:
        """Get verdicts on the first `length` of the last `waiting` tokens. Committed ones stay as they are."""
        start = len(transcript.words) - waiting
        words = self._tokens(transcript, start - HISTORY, start + length)
        fresh = yield Window(self._lease, words, length, settle, transcript.pauses(start, start + length))
        skip = max(transcript.committed - start, 0)
        transcript.verdicts[start + skip :] = fresh[skip:]

    def _tokens(self, transcript: Transcript, start: int, stop: int) -> list[str]:
        """Tokens by their place in the transcript. Negative places reach back into the context."""
        if start >= 0:
            return transcript.words[start:stop]
        return self.state.context[start : stop if stop < 0 else None] + transcript.words[: max(stop, 0)]

    def _restore_cache(self) -> Job:
        """After a restart or an eviction, rebuild the cache in one pass over the context."""
        transcript = self.state.transcript
        stop = len(transcript.words) - self._unsettled
        settled = min(len(self.state.context) + stop, CONTEXT)
        if settled > 0 and not self._stepper.holds(self._lease):
            words = self._tokens(transcript, stop - settled, len(transcript.words))
            yield Window(self._lease, words, len(words), settled)

    def _sure_count(self) -> int:
        """The tokens up to the last sentence end that need not wait for the whole look-ahead."""
        transcript = self.state.transcript
        last = len(transcript.words) - 1
        for index in range(last - 1, transcript.committed - 1, -1):
            needed = _SURE_PERCENT[min(last - index, len(_SURE_PERCENT) - 1)]
            sure = verdicts.end_percent(transcript.verdicts[index]) >= needed
            gap = transcript.gaps[index + 1]
            if (sure or (gap and has_mark(gap))) and transcript.ends_at(index, self._stepper.guard):
                return index + 1
        return 0

    def _looks_complete(self) -> bool:
        transcript, partial = self.state.transcript, self.state.partial
        if not transcript.words or (partial and partial.text):
            return False
        last, guard = len(transcript.words) - 1, self._stepper.guard
        if self._options.existing_marks == "keep" and has_mark(transcript.gaps[-1]):
            return transcript.ends_at(last, guard)
        return verdicts.end_percent(transcript.verdicts[-1]) >= _COMPLETE_PERCENT and guard.may_break(
            transcript.words, last
        )

    def _commit(self, count: int, out: list[Output]) -> None:
        if count > self.state.transcript.committed:
            for cut, reason in self.state.transcript.commit(
                count, self._options.max_sentence_tokens, self._stepper.guard
            ):
                self._publish(cut, reason, out)

    def _close(self, reason: str, out: list[Output]) -> None:
        """Publish all the text, on the verdicts of the last step."""
        transcript = self.state.transcript
        if transcript.words:
            if self._options.existing_marks == "redo":
                transcript.gaps[-1] = without_marks(transcript.gaps[-1])
            self._commit(len(transcript.words) - 1, out)
            self._publish(transcript.cut(len(transcript.words), self._stepper.guard), reason, out)
        transcript.gaps = []

    def _end(self, out: list[Output]) -> None:
        self._close("end", out)
        state = self.state
        if self._options.drafts:
            self._show_draft("", out)
        if self._options.end_records:
            out.append(SessionEnd(self.id, state.epoch, state.seq))
        self.state = SessionState(state.epoch, recent=state.recent, ended=True)
        self._lease = Lease()

    def _publish(self, cut: Cut, reason: str, out: list[Output]) -> None:
        state = self.state
        spans = [span for span in cut.spans if span]
        closing = 100 if reason in ("end", "speaker") else cut.end_percent
        out.append(
            Sentence(
                self.id,
                state.epoch,
                state.seq,
                cut.text,
                reason,
                reason == "end" or cut.paragraph_end,
                round((sum(cut.mark_percents) + closing) / (len(cut.mark_percents) + 1)) / 100,
                spans[0].start_ms if spans else None,
                spans[-1].end_ms if spans else None,
                (timed_words(cut.words, cut.spans, self._options.word_times) or None) if spans else None,
                state.speaker,
                cut.meta,
            )
        )
        state.seq += 1
        short = len(cut.text) <= _MAX_CONTEXT_CHARS + len(cut.words)
        state.context += cut.words if short else [word[:_MAX_CONTEXT_CHARS] for word in cut.words]
        del state.context[: -CONTEXT - MAX_LOOKAHEAD]


def _print(segment: Segment) -> bytes:
    return hashlib.blake2b(_encode(segment), digest_size=_PRINT_BYTES).digest()
