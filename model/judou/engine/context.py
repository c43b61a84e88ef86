"""What the network has seen of one session, and the requests that keep its cache up to date."""

from judou.engine import verdicts
from judou.engine.pace import Pace
from judou.engine.pauses import UNKNOWN_PAUSE
from judou.engine.requests import Job, Lease, Screen, Window, Work
from judou.engine.state import SessionState
from judou.engine.stepper import Stepper
from judou.engine.transcript import Transcript
from judou.model.gate import REACH
from judou.model.shape import CONTEXT
from judou.model.vocabulary import HISTORY, SILENCE
from judou.options import MAX_LOOKAHEAD
from judou.text.long_numbers import HESITATIONS

_STRIDE = CONTEXT  # the most tokens that one step settles
_INNER_LOOKAHEAD = 8  # at least, within a long segment, where more look-ahead delays nothing
_REVIEW_LEAD = 28  # tokens before a window that a reviewer reads
_MOST_SCREENED = 10  # tokens of a segment: in more, the gate would nearly always suspect an end
_MAX_TOKEN_CHARS = 40  # that are kept of a published token
_MAX_GUESSED_TOKENS = 400  # that the network looks at for a draft
#: How much likelier a sentence's end is where a speaker stops than anywhere, for a model that was not taught it.
_SILENCE_ODDS = 20
_AFTER_UH_PERCENT = 10  # the chance that a speaker who stops on 呃 has finished


class Context:
    """A token is settled once it is in the cache. A step runs the tokens after those, and settles the first of them."""

    __slots__ = ("_lease", "_lookahead", "_pace", "_state", "_stepper", "settled")

    def __init__(self, state: SessionState, stepper: Stepper) -> None:
        self._state, self._stepper = state, stepper
        self._lookahead = stepper.options.lookahead_tokens
        self._lease = Lease()
        self._pace = Pace(stepper.options)
        transcript = state.transcript
        #: The place in the transcript of the first token that is not settled. Below 0, that token is published.
        self.settled = min(transcript.committed, max(len(transcript.tokens) - self._lookahead, -len(state.context)))

    def is_due(self, added: int) -> Work[bool]:
        """Whether to step now that tokens were added. The gate is asked first, then the DABLSTM, before a reviewer."""
        stepper, pace, transcript = self._stepper, self._pace, self._state.transcript
        heard = len(transcript.tokens)
        if heard - self.settled > _STRIDE:
            return True
        if stepper.gate and added <= _MOST_SCREENED:
            pace.wait -= added
            start, stop = max(heard - added - REACH, 0), heard - REACH  # the tokens that it can now see past
            if pace.wait > 0 and start < stop:
                percents = yield Screen(self._tokens(transcript, start - HISTORY, heard), stop - start)
                pace.heed_gate(percents, transcript, start)
            if pace.wait > 0:
                return False
        if stepper.reviewer:
            guessed = transcript.copy()
            yield from self._judge(guessed, len(guessed.tokens) - self.settled, 0)
            pace.plan_review(transcript, guessed)
            return pace.wait <= 0
        return True

    def step(self, *, ending: bool) -> Job:
        """Get verdicts on the unsettled tokens, or on a stride of them.

        `ending` says that the session ends with this text, so that its last step need not settle anything.
        """
        transcript = self._state.transcript
        waiting = len(transcript.tokens) - self.settled
        length = min(waiting, _STRIDE + max(self._lookahead, _INNER_LOOKAHEAD))
        settle = 0 if ending and length == waiting else min(max(waiting - self._lookahead, 0), _STRIDE)
        yield from self._judge(transcript, length, settle, review=True)
        self.settled += settle

    def plan(self) -> None:
        """Call this once a step's verdicts have been committed."""
        if self._stepper.gate:
            self._pace.plan(self._state.transcript)

    def guess(self, view: Transcript) -> Work[int]:
        """Label a copy of the transcript as if the speaker had stopped. The cache stays as it is.

        Returns the chance, in percent, that the sentence is finished.
        """
        waiting = len(view.tokens) - self.settled
        if not view.tokens or not 0 < waiting <= _MAX_GUESSED_TOKENS:
            if view.unjudged:
                yield from self._judge(view, _MAX_GUESSED_TOKENS, 0)
            return 0
        knows_silence = self._stepper.knows_silence
        if knows_silence or view.unjudged:
            yield from self._judge(view, waiting, 0, silence=knows_silence)
        percent = verdicts.end_percent(view.verdicts[-1])
        view.revise(len(view.tokens) - 1, [verdicts.UNHEARD])  # no mark shows until the speaker does stop
        if not knows_silence:
            return 100 * _SILENCE_ODDS * percent // (_SILENCE_ODDS * percent + 100 - percent)
        if view.tokens[-1] in HESITATIONS:
            return min(percent, (yield from self._percent_before_hesitation(view)))
        return percent

    def look_ahead(self, view: Transcript, count: int) -> Job:
        """Label the first `count` tokens of a copy, which has a look-ahead after them. The cache stays as it is."""
        yield from self._judge(view, min(count + self._lookahead, len(view.tokens)) - self.settled, 0, review=True)

    def keep(self, published: list[str]) -> None:
        """Take over tokens that have left the transcript."""
        context = self._state.context
        if max(map(len, published)) > _MAX_TOKEN_CHARS:
            published = [token[:_MAX_TOKEN_CHARS] for token in published]
        context += published
        del context[: -CONTEXT - MAX_LOOKAHEAD]
        self.settled -= len(published)

    def release(self) -> None:
        self._stepper.release(self._lease)

    def _percent_before_hesitation(self, view: Transcript) -> Work[int]:
        """The network takes a last 呃 or 嗯 for a reply, whatever it follows. So it is asked again without them."""
        if view.tokens[-1] == "呃":
            return _AFTER_UH_PERCENT
        fluent = max((stop for stop, token in enumerate(view.tokens, 1) if token not in HESITATIONS), default=0)
        if fluent <= max(self.settled, view.committed) or view.has_given_mark(fluent - 1):
            return 100  # a reply after all
        shorter = view.copy()
        yield from self._judge(shorter, fluent - self.settled, 0, silence=True)
        return verdicts.end_percent(shorter.verdicts[-1])

    def _judge(
        self, transcript: Transcript, length: int, settle: int, *, review: bool = False, silence: bool = False
    ) -> Job:
        if not self._stepper.holds(self._lease):
            yield from self._restore(transcript)
        start, stop = self.settled, self.settled + length
        tokens, pauses = self._tokens(transcript, start - HISTORY, stop), transcript.pauses(start, stop)
        if silence:
            window = Window(self._lease, [*tokens, SILENCE], length + 1, 0, pauses and [*pauses, UNKNOWN_PAUSE])
        elif review and self._stepper.reviewer:
            lead = self._tokens(transcript, start - _REVIEW_LEAD, start)
            window = Window(self._lease, tokens, length, settle, pauses, lead)
        else:
            window = Window(self._lease, tokens, length, settle, pauses)
        transcript.revise(start, (yield window)[:length])

    def _restore(self, transcript: Transcript) -> Job:
        """After a restart or an eviction, rebuild the cache in one pass over the context."""
        count = min(len(self._state.context) + self.settled, CONTEXT)
        if count > 0:
            tokens = self._tokens(transcript, self.settled - count, self.settled + self._lookahead)
            yield Window(self._lease, tokens, len(tokens), count)

    def _tokens(self, transcript: Transcript, start: int, stop: int) -> list[str]:
        """Tokens by their place in the transcript. Negative places reach back into the published ones."""
        if start >= 0:
            return transcript.tokens[start:stop]
        return self._state.context[start : stop if stop < 0 else None] + transcript.tokens[: max(stop, 0)]
