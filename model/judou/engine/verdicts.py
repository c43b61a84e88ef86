"""Turn the network's logits into a verdict on each token.

A verdict is one integer, because sessions store and scan a great many of them. From the lowest bit: the mark (3 bits),
opener (2), closer (2), paragraph end (1), the best closing mark should the sentence have to end here (3), the chance
in percent that it does end here (7), and the chance of the mark (7). This layout is part of the stored session format.
"""

from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from judou.text.labels import (
    CLOSERS,
    COMMA,
    HEAD_SIZES,
    MARKS,
    NONE,
    OPENERS,
    PLAIN,
    QUESTION,
    SEMICOLON,
    SENTENCE_ENDS,
    STOP,
    Label,
)

MARK_BITS = 0b111
INSERT_BITS = 0b1111111  # set if the verdict inserts anything
_OPENER, _CLOSER, _PARAGRAPH, _ENDING, _END_CHANCE, _MARK_CHANCE = 3, 5, 7, 8, 11, 18
UNHEARD = STOP << _ENDING  # for a token that the network has not seen

#: The chance from which a comma, stop or question mark is placed. F1 is best at about half of its own value.
_PLACE_FROM = 0.37
#: The chance from which ！、：； stand in for their plain mark, so that each is right more often than wrong.
_REFINE_FROM = np.array([{"：": 0.65, "；": 0.7}.get(mark, 0.5) if mark else 2 for mark in MARKS], np.float32)
_PAIR_FROM = 0.4
#: Added to the logits. Where a comma and a full stop are close, the comma is right more often.
_LEANING = np.array([-0.4 * (plain > COMMA) for plain in PLAIN] + [0] * sum(HEAD_SIZES[1:]), np.float32)

#: What a pause after a token adds to the logits of marks inside a sentence, and of those that end one. Below zero
#: are the two signs of no pause: the token lies inside a recognised word, or timed words run on.
INSIDE_WORD, RUNS_ON, UNKNOWN_PAUSE = -2, -1, 0
_PAUSE_MS = (INSIDE_WORD, RUNS_ON, UNKNOWN_PAUSE, 120, 200, 400, 800, 1500)
_PAUSE_COMMA = (-2.0, -0.6, 0.0, 0.0, 1.9, 2.5, 2.6, 3.8)
_PAUSE_STOP = (-2.0, -1.0, 0.0, 0.0, 1.0, 2.6, 3.8, 5.9)

_STARTS = [0, *accumulate(HEAD_SIZES)]
_MARKS, _OPENERS, _CLOSERS, _PARAGRAPHS = map(slice, _STARTS, _STARTS[1:])
_BY_PLAIN = sorted(range(len(MARKS)), key=PLAIN.__getitem__)
_GROUP_STARTS = [_BY_PLAIN.index(plain) for plain in (NONE, COMMA, STOP, QUESTION)]
_ENDS = slice(SENTENCE_ENDS[0], SENTENCE_ENDS[-1] + 1)


class Decider:
    """`allowed` holds the marks that may be inserted. The others fall back to their plain marks."""

    def __init__(self, allowed: str) -> None:
        plain = [mark if MARKS[mark] in allowed else STOP * (mark == QUESTION) for mark in PLAIN]
        self._instead = np.array([mark if text in allowed else plain[mark] for mark, text in enumerate(MARKS)])
        self._instead[SEMICOLON] = SEMICOLON if MARKS[SEMICOLON] in allowed else plain[COMMA]
        self._openers = np.array([n * (text in allowed) for n, text in enumerate(OPENERS)]) << _OPENER
        self._closers = np.array([n * (text in allowed) for n, text in enumerate(CLOSERS)]) << _CLOSER

    def __call__(self, logits: NDArray[np.float32], pauses: NDArray[np.int64] | None) -> NDArray[np.int64]:
        """The plain mark is chosen first, so that 、 and ， do not split one vote."""
        if pauses is not None:
            by_plain = [np.interp(pauses, _PAUSE_MS, curve) for curve in (_PAUSE_COMMA, _PAUSE_STOP)]
            logits[..., COMMA : len(MARKS)] += np.stack([by_plain[plain != COMMA] for plain in PLAIN[COMMA:]], -1)
        odds = np.exp(np.minimum(logits + _LEANING, 80))
        chances = odds / np.add.reduceat(odds, _STARTS[:-1], -1).repeat(HEAD_SIZES, -1)
        marks = chances[..., _MARKS]
        plain = np.add.reduceat(marks[..., _BY_PLAIN], _GROUP_STARTS, -1)
        end_chance = plain[..., STOP] + plain[..., QUESTION] - marks[..., SEMICOLON]
        ending = self._instead[marks[..., _ENDS].argmax(-1) + _ENDS.start]
        plain[..., NONE] = _PLACE_FROM
        margins = marks - _REFINE_FROM
        mark = self._instead[np.where(margins.max(-1) > 0, margins.argmax(-1), plain.argmax(-1))]
        chances[..., _OPENERS.start] = chances[..., _CLOSERS.start] = _PAIR_FROM
        verdicts: NDArray[np.int64] = (
            mark
            | self._openers[chances[..., _OPENERS].argmax(-1)]
            | self._closers[chances[..., _CLOSERS].argmax(-1)]
            | (chances[..., _PARAGRAPHS.stop - 1] > 0.5) << _PARAGRAPH
            | ending << _ENDING
            | (100 * end_chance).astype(np.int64) << _END_CHANCE
            | (100 * plain.max(-1)).astype(np.int64) << _MARK_CHANCE
        )
        return verdicts


def label_of(verdict: int) -> Label:
    return _label_of(verdict & (1 << _ENDING) - 1)


@cache
def _label_of(bits: int) -> Label:
    return Label(bits & MARK_BITS, bits >> _OPENER & 3, bits >> _CLOSER & 3, bits >> _PARAGRAPH)


def end_percent(verdict: int) -> int:
    return verdict >> _END_CHANCE & 127


def mark_percent(verdict: int) -> int:
    return verdict >> _MARK_CHANCE


def as_ending(verdict: int) -> int:
    """The verdict for a token that closes its sentence, whatever the network thought."""
    if verdict & MARK_BITS in SENTENCE_ENDS:
        return verdict
    return verdict & ~MARK_BITS | verdict >> _ENDING & MARK_BITS
