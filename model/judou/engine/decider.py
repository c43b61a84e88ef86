"""Turn the network's logits into a verdict on each token."""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from judou.engine import verdicts
from judou.engine.pauses import pause_logits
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
)

#: The chance of all marks together from which the likeliest is placed.
_PLACE_FROM = 0.42
#: The chance from which ！、：； stand in for their plain mark, so that each is right more often than wrong.
_REFINE_FROM = np.array([{"：": 0.65, "；": 0.7}.get(mark, 0.5) if mark else 2 for mark in MARKS], np.float32)
_PAIR_FROM = 0.4
#: Added to the logit of a stop. Where it is close to a comma's, the comma is right more often.
_STOP_LEANING = -0.2
_ENGLISH_LEANING = 0.4  # on top of that

_STARTS = [0, *accumulate(HEAD_SIZES)]
_MARKS, _OPENERS, _CLOSERS, _PARAGRAPHS = map(slice, _STARTS, _STARTS[1:], strict=False)
_HEAD_STARTS, _HEAD_SIZES = np.array(_STARTS[:-1]), np.array(HEAD_SIZES)
_BY_PLAIN = np.argsort(PLAIN, stable=True)
_GROUP_STARTS = np.searchsorted(np.sort(PLAIN), (NONE, COMMA, STOP, QUESTION))
_ENDS = slice(SENTENCE_ENDS[0], SENTENCE_ENDS[-1] + 1)
#: What a mark that may not be inserted falls back to, where that is not its plain mark.
_FALLBACKS = {COMMA: NONE, QUESTION: STOP, SEMICOLON: COMMA}
_IS_STOP = np.array([plain == STOP for plain in PLAIN] + [False] * sum(HEAD_SIZES[1:]), np.float32)
_LEANINGS = _STOP_LEANING * _IS_STOP
_COMMAS = [mark for mark, plain in enumerate(PLAIN) if plain == COMMA]


def rule_out_commas(logits: NDArray[np.float32]) -> None:
    """For the token before a silence, where all that matters is whether the speaker has finished or broken off.

    The chance of a comma speaks for neither: writers put one after many a turn that could as well stand alone.
    """
    logits[_COMMAS] = -np.inf


def lean_to_stops(logits: NDArray[np.float32], english_places: list[int]) -> None:
    """English ends a sentence at many a place where Chinese would run on."""
    if english_places:
        logits[english_places] += _ENGLISH_LEANING * _IS_STOP


class Decider:
    """`allowed` holds the marks that may be inserted. The others fall back to plainer ones."""

    def __init__(self, allowed: str) -> None:
        def instead(mark: int) -> int:
            return mark if MARKS[mark] in allowed else instead(_FALLBACKS.get(mark, PLAIN[mark]))

        self._instead = np.array([instead(mark) for mark in range(len(MARKS))])
        self._openers = np.array([n if text in allowed else NONE for n, text in enumerate(OPENERS)])
        self._closers = np.array([n if text in allowed else NONE for n, text in enumerate(CLOSERS)])

    def __call__(self, logits: NDArray[np.float32], pauses: NDArray[np.int64] | None) -> NDArray[np.int64]:
        """The plain mark is chosen first, so that 、 and ， do not split one vote. Each pause follows its token."""
        if pauses is not None:
            logits[..., COMMA : len(MARKS)] += pause_logits(pauses)
        odds = np.exp(np.minimum(logits + _LEANINGS, 80))
        chances = odds / np.add.reduceat(odds, _HEAD_STARTS, -1).repeat(_HEAD_SIZES, -1)
        marks = chances[..., _MARKS]
        plain = np.add.reduceat(marks.take(_BY_PLAIN, -1), _GROUP_STARTS, -1)
        end_chances = plain[..., STOP] + plain[..., QUESTION] - marks[..., SEMICOLON]
        plain[..., NONE] = plain[..., NONE] > 1 - _PLACE_FROM  # it wins outright, or not at all
        margins = marks - _REFINE_FROM
        chances[..., _OPENERS.start] = chances[..., _CLOSERS.start] = _PAIR_FROM
        return verdicts.pack(
            marks=self._instead[np.where(margins.max(-1) > 0, margins.argmax(-1), plain.argmax(-1))],
            openers=self._openers[chances[..., _OPENERS].argmax(-1)],
            closers=self._closers[chances[..., _CLOSERS].argmax(-1)],
            paragraph_ends=chances[..., _PARAGRAPHS.stop - 1] > 0.5,
            endings=self._instead[marks[..., _ENDS].argmax(-1) + _ENDS.start],
            end_chances=end_chances,
            mark_chances=plain.max(-1),
        )
