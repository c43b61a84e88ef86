"""A session's unpublished text. Only this module edits its parallel lists."""

import copy
from typing import Any

import msgspec
import regex

from judou.engine import verdicts
from judou.engine.pauses import pause_between
from judou.records import Segment
from judou.sentences.pending import PendingSentence
from judou.sentences.times import Span, retime, time_tokens
from judou.text.bars import BARE_TOKENS, FREE, find_bars, free_bare_stretches, has_plain_mark, sets_bars
from judou.text.gaps import has_mark, join_gaps, opening_part, without_marks
from judou.text.given_marks import without_punctuation
from judou.text.render import quoted_after
from judou.text.tokens import EMOJI, Tokenized, tokenize

_EMOJI = regex.compile(EMOJI)
_LONGEST_OVERLAP_MS = 30_000  # of audio that a producer hears again after a restart


class Transcript(msgspec.Struct, omit_defaults=True, rename={"tokens": "words"}):
    """The open sentence and the tokens after it. The first `committed` verdicts are fixed; the rest are guesses."""

    tokens: list[str] = []
    gaps: list[str] = []  # empty, or one more than the tokens
    verdicts: list[int] = []  # for the tokens that the network has seen
    committed: int = 0
    spans: list[Span | None] = []  # empty, or one for each token
    metas: list[tuple[int, dict[str, Any]]] = []  # the token from which each holds
    clock_ms: int = 0
    shift_ms: int = 0  # that is added to the input's times, since its clock started anew
    restarted: bool = False  # whether the producer has restarted since it last gave times
    quoted: bool = False
    whole: bool = False  # whether the text is a document, and not heard live
    seams: list[int] = []  # the tokens that start a segment
    bars: bytearray = bytearray()  # empty, or one for each token: see judou.text.bars
    punctuates: bool = False  # whether the input's segments end in their own commas and full stops
    spacing_habit: int = 0  # the evidence that the input spaces its Chinese words
    chinese: bool | None = None  # the language of the last record
    in_sentence: bool = False  # whether the last record was a clause

    @property
    def unjudged(self) -> int:
        """How many of the last tokens have no verdict."""
        return len(self.tokens) - len(self.verdicts)

    @property
    def characters(self) -> int:
        return len("".join(self.tokens)) + len("".join(self.gaps))

    def copy(self) -> Transcript:
        return Transcript(*map(copy.copy, msgspec.structs.astuple(self)))

    def append(self, segment: Segment, redo_marks: bool) -> None:
        """Add a segment's text. The tokens that it adds or changes are left without verdicts."""
        text, kept = segment.text or "", len(self.tokens)
        if not self.gaps:
            self.gaps = [""]
        elif segment.continues and not kept:
            text, self.gaps = self.gaps[0] + text, [""]
        tokens, gaps = tokenize(text)
        if segment.meta is not None:
            self.metas = [*(entry for entry in self.metas if entry[0] < kept), (kept, segment.meta)]
        timed = tokens and (segment.words or segment.start_ms is not None or segment.end_ms is not None)
        if timed or self.spans:
            self._add_spans(self._time(tokens, segment) if timed else None, len(tokens))
        if segment.continues and kept:
            kept, (tokens, gaps) = self._rejoin(Tokenized(tokens, gaps))
        elif kept:
            gaps[0] = join_gaps(self.tokens[-1], self.gaps[-1], gaps[0], tokens[0] if tokens else "")
            if tokens:
                self.seams.append(kept)
        else:
            gaps[0] = opening_part(self.gaps[0] + gaps[0]) if tokens else self.gaps[0] + gaps[0]
        self.tokens[kept:], self.gaps[kept:] = tokens, gaps
        del self.verdicts[kept:]
        if redo_marks:
            self._drop_marks_from(kept)
        if self.bars or self.punctuates or (any(gaps) and sets_bars(gaps)):
            self._heed_marks(segment, gaps, redo_marks)

    def _drop_marks_from(self, start: int) -> None:
        """The trailing gap waits, since the next segment may make 3. into 3.85."""
        tokens, gaps = self.tokens, self.gaps
        for place in reversed(range(max(start, 1), len(tokens))):  # a mark is judged by those before it
            if has_mark(gaps[place]):
                gaps[place] = without_punctuation(tokens, gaps, place)
        if tokens:
            gaps[0] = without_marks(gaps[0])

    def _heed_marks(self, segment: Segment, new_gaps: list[str], redo_marks: bool) -> None:
        """Bar marks where the input has its own. The last gap may yet change, as when 3. becomes 3.85."""
        cut_anywhere = segment.continues and not self.seams
        settled = new_gaps[:-1]
        if has_plain_mark("".join(settled if cut_anywhere else settled[:1])):
            self.punctuates = not redo_marks
        elif len(self.tokens) >= BARE_TOKENS and not has_mark("".join(self.gaps[-BARE_TOKENS:])):
            self.punctuates = False
        ended = segment.end or segment.flush
        may_join = segment.continues and not ended and self.gaps[-1] in (".", ",", ":")
        gaps = self.gaps
        if redo_marks:  # the few marks that are left say nothing of the text between them
            gaps = list(map(without_marks, gaps))
        elif may_join:
            gaps = [*gaps[:-1], without_marks(gaps[-1])]
        self._set_bars(gaps, ended=ended)

    def _set_bars(self, gaps: list[str], *, ended: bool) -> None:
        seams = [] if self.punctuates else self.seams
        bars = find_bars(self.tokens, gaps, seams, expects_mark=self.punctuates and not ended, ended=ended)
        for index in range(self.committed):  # what was committed as free stays so
            if not self.bars or self.bars[index] == FREE:
                bars[index] = FREE
        free_bare_stretches(bars, 0, len(self.verdicts), self._found_percent)
        self.bars = bars if any(bars) else bytearray()

    def _found_percent(self, start: int, stop: int) -> int:
        """The sum of the chances of the marks that the network puts after these tokens."""
        return sum(verdicts.mark_percent(verdict) for verdict in self.verdicts[start:stop] if verdicts.mark(verdict))

    def _time(self, tokens: list[str], segment: Segment) -> list[Span] | None:
        """If a producer has restarted and so has its clock, its times go on from where they had got to."""
        if self.restarted:
            own = time_tokens(tokens, segment, 0)
            if own and own[0].start_ms + self.shift_ms < self.clock_ms - _LONGEST_OVERLAP_MS:
                self.shift_ms = self.clock_ms
            self.restarted = False
        spans, shift_ms = time_tokens(tokens, segment, self.clock_ms - self.shift_ms), self.shift_ms
        return [Span(a + shift_ms, b + shift_ms, part) for a, b, part in spans] if spans and shift_ms else spans

    def _add_spans(self, spans: list[Span] | None, count: int) -> None:
        self.spans += [None] * (len(self.tokens) - len(self.spans))
        self.spans += spans or [None] * count
        if spans:
            self.clock_ms = spans[-1].end_ms

    def _rejoin(self, new: Tokenized) -> tuple[int, Tokenized]:
        """Tokenise the uncommitted text and the new text as one."""
        first = self.committed
        old = self.tokens[first:] + new.tokens
        after = [*self.gaps[first + 1 : -1], self.gaps[-1] + new.gaps[0], *new.gaps[1:]]
        tokens, gaps = tokenize("".join(token + gap for token, gap in zip(old, after, strict=True)))
        gaps[0] = self.gaps[first] + gaps[0]
        self.seams = [seam for seam in self.seams if seam < first + len(tokens)]
        if self.spans:
            self.spans[first:] = retime(old, self.spans[first:], tokens)
        self.metas = [(min(index, first + len(tokens)), meta) for index, meta in self.metas]
        return first, Tokenized(tokens, gaps)

    def drop_last_marks(self) -> None:
        """Drop the input's marks after the last token."""
        self.gaps[-1] = without_marks(self.gaps[-1])

    def drop_loose_marks(self) -> None:
        """Forget any punctuation that came with no token. There must be no token left."""
        self.gaps = []

    def revise(self, start: int, fresh: list[int]) -> None:
        """Take the network's verdicts on the tokens from `start` on. Committed ones stay as they are."""
        skip = max(self.committed - start, 0)
        self.verdicts[start + skip :] = fresh[skip:]
        self._move_marks_past_emoji(start + skip)
        if self.bars:
            free_bare_stretches(self.bars, start, len(self.verdicts), self._found_percent)

    def take_verdicts(self, view: Transcript, count: int) -> None:
        """Those on the first `count` tokens, from a copy that has been judged with more text."""
        self.verdicts[:count] = view.verdicts[:count]

    def _move_marks_past_emoji(self, start: int) -> None:
        """An emoji belongs to the words before it. The network reads it as the start of those after it."""
        if _EMOJI.search("".join(self.tokens[start : len(self.verdicts)])):
            for index in range(max(start, 1), len(self.verdicts)):
                before = self.verdicts[index - 1]
                if _EMOJI.match(self.tokens[index]) and verdicts.mark(before) and not self.has_given_mark(index - 1):
                    self.verdicts[index] = before

    def make_ending(self, index: int) -> None:
        """Give this token its best closing mark."""
        self.verdicts[index] = verdicts.as_ending(self.verdicts[index])

    def commit(self, count: int, reach: int) -> None:
        """Fix the first `count` verdicts. A sentence may still be cut among the last `reach` of them."""
        self.committed = count
        while len(self.metas) > 2 and self.metas[2][0] <= count - reach:
            del self.metas[1]  # no sentence can start there any more

    def has_given_mark(self, index: int) -> bool:
        """Whether the input has a mark of its own after this token."""
        gap = self.gaps[index + 1]
        return bool(gap) and has_mark(gap)

    def stop_awaiting_mark(self, *, ended: bool) -> None:
        """A sentence closes with none of the input's marks, so the input does not punctuate after all."""
        if self.punctuates:
            self.punctuates = False
            self._set_bars(self.gaps, ended=ended)

    def remove(self, sentence: PendingSentence, lead: str, *, closes: bool) -> None:
        """Drop the first tokens, which have become this sentence or clause. `lead` is what is left of its last gap."""
        count = len(sentence.tokens)
        self.quoted = quoted_after(sentence.gaps, self.quoted)
        self.chinese, self.in_sentence = sentence.chinese, not closes
        self.gaps[: count + 1] = [lead]
        del self.tokens[:count], self.verdicts[:count], self.spans[:count], self.bars[:count]
        self.seams = [seam - count for seam in self.seams if seam > count]
        self.committed = max(self.committed - count, 0)
        if self.metas:
            self.metas = list({max(index - count, 0): meta for index, meta in self.metas}.items())

    def pauses(self, start: int, stop: int) -> list[int] | None:
        """The pause after each of these tokens. Negative places are tokens that have been published."""
        if not self.spans:
            return None
        spans = [*[None] * -start, *self.spans[max(start, 0) : stop + 1], None]
        return list(map(pause_between, spans[: stop - start], spans[1:], strict=False))
