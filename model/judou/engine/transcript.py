"""A session's unpublished text, and where its sentences end."""

from typing import Any, NamedTuple

from msgspec import Struct

from judou.engine import verdicts
from judou.engine.times import Span, pause_between, retime, time_tokens
from judou.engine.verdicts import INSERT_BITS, MARK_BITS
from judou.records import Segment
from judou.text.gaps import ends_sentence, has_mark, join_gaps, opening_part, split_gap, without_marks
from judou.text.guards import Guard
from judou.text.labels import SENTENCE_ENDS, Label
from judou.text.render import quoted_after, render
from judou.text.tokens import Tokens, tokenize

_CUT_REACH = 24  # tokens before the length limit among which the best place to cut is sought


class Cut(NamedTuple):
    """A sentence, taken off the front of a transcript."""

    text: str
    words: list[str]
    spans: list[Span | None]
    meta: dict[str, Any] | None
    paragraph_end: bool
    mark_percents: list[int]  # the chances of the marks inserted inside it
    end_percent: int


class Transcript(Struct, omit_defaults=True):
    """The open sentence and the tokens after it. The first `committed` verdicts are fixed; the rest are guesses."""

    words: list[str] = []
    gaps: list[str] = []  # empty, or one more than the words
    verdicts: list[int] = []  # for the words that the network has seen
    committed: int = 0
    spans: list[Span | None] = []  # empty, or one for each word
    metas: list[tuple[int, dict[str, Any]]] = []  # the token from which each holds
    clock_ms: int = 0
    quoted: bool = False

    def append(self, segment: Segment, redo_marks: bool) -> None:
        """Add a segment's text. The tokens that it adds or changes are left without verdicts."""
        words, gaps = tokenize(segment.text or "")
        if not self.gaps:
            self.gaps = [""]
        kept = len(self.words)
        if segment.meta is not None:
            self.metas = [*(entry for entry in self.metas if entry[0] < kept), (kept, segment.meta)]
        timed = words and (segment.words or segment.start_ms is not None or segment.end_ms is not None)
        if timed or self.spans:
            self._add_spans(time_tokens(words, segment, self.clock_ms) if timed else None, len(words))
        if segment.continues and kept:
            kept, (words, gaps) = self._rejoin(Tokens(words, gaps))
        elif kept:
            gaps[0] = join_gaps(self.words[-1], self.gaps[-1], gaps[0], words[0] if words else "")
        else:
            gaps[0] = opening_part(self.gaps[0] + gaps[0])
        self.words[kept:], self.gaps[kept:] = words, gaps
        del self.verdicts[kept:]
        if redo_marks:  # the trailing gap waits, since the next segment may make 3. into 3.85
            for index in range(kept, len(self.words)):
                gap = without_marks(self.gaps[index])
                self.gaps[index] = join_gaps(self.words[index - 1], gap, "", self.words[index]) if index else gap

    def _add_spans(self, spans: list[Span] | None, count: int) -> None:
        self.spans += [None] * (len(self.words) - len(self.spans))
        self.spans += spans or [None] * count
        if spans:
            self.clock_ms = spans[-1].end_ms

    def _rejoin(self, new: Tokens) -> tuple[int, Tokens]:
        """Tokenise the uncommitted text and the new text as one."""
        first = self.committed
        old = self.words[first:] + new.words
        after = [*self.gaps[first + 1 : -1], self.gaps[-1] + new.gaps[0], *new.gaps[1:]]
        words, gaps = tokenize("".join(word + gap for word, gap in zip(old, after, strict=True)))
        gaps[0] = self.gaps[first]
        if self.spans:
            self.spans[first:] = retime(old, self.spans[first:], words)
        self.metas = [(min(index, first + len(words)), meta) for index, meta in self.metas]
        return first, Tokens(words, gaps)

    def commit(self, count: int, longest: int, guard: Guard) -> list[tuple[Cut, str]]:
        """Fix the first `count` verdicts, and take off the sentences that end among them, each with its reason."""
        cuts = []
        index = self.committed
        while index < count:
            end = 0
            if (self.verdicts[index] & INSERT_BITS or self.gaps[index + 1]) and self.ends_at(index, guard):
                end, reason = index + 1, "model"
            elif index + 1 >= longest:
                end, reason = self._best_cut(index + 1, guard), "length"
            index += 1
            if end:
                cuts.append((self.cut(end, guard), reason))
                index, count = index - end, count - end
        self.committed = index
        while len(self.metas) > 2 and self.metas[2][0] <= index - _CUT_REACH:
            del self.metas[1]  # no sentence can start there any more
        return cuts

    def ends_at(self, index: int, guard: Guard) -> bool:
        """Whether the sentence ends after this token. The input's own mark overrules the network."""
        gap = self.gaps[index + 1]
        if gap and has_mark(gap):
            return ends_sentence(gap) and not self._holds_on(index)
        return self.verdicts[index] & MARK_BITS in SENTENCE_ENDS and guard.may_break(self.words, index)

    def _holds_on(self, index: int) -> bool:
        """A full stop may be part of a name, as in 用.NET or 《你好！李焕英》."""
        before = "".join(self.gaps[: index + 2])
        in_name = self.gaps[index + 1] == "." and "".join(self.words[index + 1 : index + 2])[:1].isalpha()
        return (in_name and self.words[index + 1].isascii()) or before.count("《") > before.count("》")

    def _best_cut(self, limit: int, guard: Guard) -> int:
        def merit(index: int) -> tuple[bool, bool, int, int]:
            marked = bool(self.verdicts[index] & MARK_BITS) or has_mark(self.gaps[index + 1])
            return guard.may_break(self.words, index), marked, verdicts.end_percent(self.verdicts[index]), index

        return max(range(max(limit - _CUT_REACH, limit // 2), limit), key=merit) + 1

    def cut(self, count: int, guard: Guard) -> Cut:
        """Take off the first `count` tokens as a sentence."""
        trail, lead = self.gaps[count], ""
        if trail and count < len(self.words):
            trail, lead = split_gap(trail, quoted_after(self.gaps[:count], self.quoted))
        gaps = [*self.gaps[:count], trail]
        last = self.verdicts[count - 1] = verdicts.as_ending(self.verdicts[count - 1])
        meta = self.metas[0][1] if self.metas and self.metas[0][0] == 0 else None
        labels = self._labels(count, guard, closed=True)
        chances = [
            verdicts.mark_percent(self.verdicts[i]) for i in labels if labels[i].mark and not gaps[i + 1].strip()
        ]
        if not trail.strip():
            chances.pop()
        words = self.words[:count]
        text = render(words, gaps, labels, self.quoted)
        end_percent = 100 if ends_sentence(trail) else verdicts.end_percent(last)
        cut = Cut(
            text, words, self.spans[:count], meta, bool(verdicts.label_of(last).paragraph_end), chances, end_percent
        )
        self.quoted = quoted_after(gaps, self.quoted)
        self.gaps[: count + 1] = [lead]
        del self.words[:count], self.verdicts[:count], self.spans[:count]
        self.committed = max(self.committed - count, 0)
        if self.metas:
            self.metas = list({max(index - count, 0): meta for index, meta in self.metas}.items())
        return cut

    def draft(self, guard: Guard) -> str:
        """All the text, as it is guessed now."""
        labels = self._labels(len(self.words), guard, closed=False)
        return render(self.words, self.gaps, labels, self.quoted) if self.words else ""

    def pauses(self, start: int, stop: int) -> list[int] | None:
        """The pause after each of these tokens. Negative places are tokens that have been published."""
        if not self.spans:
            return None
        spans = [*[None] * -start, *self.spans[max(start, 0) : stop + 1], None]
        return list(map(pause_between, spans[: stop - start], spans[1:]))

    def _labels(self, count: int, guard: Guard, *, closed: bool) -> dict[int, Label]:
        """The labels of the first `count` tokens, less what the guard forbids. A closed sentence keeps its last."""
        labels = {}
        for index, verdict in enumerate(self.verdicts[:count]):
            if verdict & INSERT_BITS:
                label = verdicts.label_of(verdict)
                if label.opener and index and not guard.may_break(self.words, index - 1):
                    label = label._replace(opener=0)
                if index + closed < count and not guard.may_break(self.words, index):
                    label = label._replace(mark=0, closer=0)
                labels[index] = label
        return labels
