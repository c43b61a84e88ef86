"""Recognisers' times, as segments carry them: whole milliseconds from the stream's start."""

from collections.abc import Sequence

import regex

from judou.records import Segment, Word
from judou.text.tokens import tokenize
from judou_stream.intake.recognisers.common import Notes

type Pair = tuple[float, float]  # a start and an end, in ms

BETWEEN_CLIPS_MS = 400  # stands for the unknown silence
LETTER_MS = 300  # the most that a letter is taken to last, where only its start is known

_DIGIT_OR_WORD = regex.compile(r"\p{Han}|\d|[[\p{L}'&]--\p{Han}]+", regex.VERSION1)


def ms(seconds: float) -> int:
    return max(round(1000 * seconds), 0)


def stretch(
    text: str, start_ms: float | None, end_ms: float | None, words: Sequence[tuple[str, float, float]] = ()
) -> Segment:
    """A segment that has times of its own, and perhaps its words'. A negative time is none."""
    segment = timed(text, [(start, end) for _, start, end in words], [name for name, _, _ in words])
    if not segment.words:
        segment.start_ms, segment.end_ms = (None if t is None or t < 0 else round(t) for t in (start_ms, end_ms))
    return segment


def timed(text: str, pairs: Sequence[Pair], names: Sequence[str] = ()) -> Segment:
    """A segment with a pair of times for each name. With no names, the pairs follow the text."""
    if not pairs:
        return Segment(text=text)
    if len(names) != len(pairs):
        names = _stamped_units(text, len(pairs))
    if len(names) != len(pairs):
        pairs = _nearest(pairs, len(names))
    words = [
        Word(name, max(round(start), 0), max(round(end), 0)) for name, (start, end) in zip(names, pairs, strict=True)
    ]
    if not words:
        return Segment(text=text)
    return Segment(text=text, words=words, start_ms=words[0].start_ms, end_ms=words[-1].end_ms)


def pairs_from_starts(starts_ms: Sequence[int], names: Sequence[str]) -> list[Pair]:
    """A token ends where the next begins, unless that is too late: the rest is a pause."""
    limits = [start + LETTER_MS * min(len(name.strip()) or 1, 3) for start, name in zip(starts_ms, names, strict=False)]
    ends = map(min, limits, [*starts_ms[1:], *limits[-1:]], strict=False)
    return list(zip(starts_ms, ends, strict=False))


def after_last_clip(pairs: Sequence[Pair], notes: Notes) -> list[Pair]:
    """Times that start anew in each clip are laid one after another."""
    moved = [(start + notes.offset_ms, end + notes.offset_ms) for start, end in pairs]
    if moved:
        notes.offset_ms = max(round(moved[-1][1]) + BETWEEN_CLIPS_MS, notes.offset_ms)
    return moved


def _stamped_units(text: str, count: int) -> list[str]:
    """A recogniser stamps each token, or, once it has written numbers as digits, each digit and no sign."""
    tokens = tokenize(text).tokens
    if len(tokens) == count:
        return tokens
    return min(_DIGIT_OR_WORD.findall(text), tokens, key=lambda units: abs(len(units) - count))


def _nearest(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """For each of `count` units, the pair in the same relative place, so that a long pause stays about there."""
    return [pairs[(2 * unit + 1) * len(pairs) // (2 * count)] for unit in range(count)]
