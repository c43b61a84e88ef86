"""A verdict: all that the engine keeps of the network's answer on one token.

It is one integer, because sessions store and scan a great many of them. From the lowest bit: the mark (3 bits),
opener (2), closer (2), paragraph end (1), the best closing mark should the sentence have to end here (3), the chance
in percent that it does end here (7), and the chance of the mark (7). This layout is part of the stored session format,
and no other module knows it.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from judou.text.labels import SENTENCE_ENDS, STOP, Label

_MARK_BITS = 0b111
_INSERT_BITS = 0b1111111  # the mark, the opener and the closer
_OPENER, _CLOSER, _PARAGRAPH, _ENDING, _END_CHANCE, _MARK_CHANCE = 3, 5, 7, 8, 11, 18
_FIELD_UNITS = 1 << np.array([0, _OPENER, _CLOSER, _PARAGRAPH, _ENDING, _END_CHANCE, _MARK_CHANCE])
UNHEARD = STOP << _ENDING  # for a token that the network has not seen

type Integers = NDArray[np.int64]


def pack(
    *,
    marks: Integers,
    openers: Integers,
    closers: Integers,
    paragraph_ends: NDArray[np.bool_],
    endings: Integers,
    end_chances: NDArray[np.float32],
    mark_chances: NDArray[np.float32],
) -> Integers:
    fields = (marks, openers, closers, paragraph_ends, endings, 100 * end_chances, 100 * mark_chances)
    packed: Integers = _FIELD_UNITS @ np.array(fields).astype(np.int64)
    return packed


def marks_of(packed: Integers) -> Integers:
    return packed & _MARK_BITS


def mark(verdict: int) -> int:
    return verdict & _MARK_BITS


def label_of(verdict: int) -> Label:
    return _label_of(verdict & (1 << _ENDING) - 1)


@cache
def _label_of(bits: int) -> Label:
    return Label(bits & _MARK_BITS, bits >> _OPENER & 3, bits >> _CLOSER & 3, bits >> _PARAGRAPH)


def inserting(verdicts: Iterable[int]) -> dict[int, Label]:
    """The labels that insert anything, by their places."""
    return {index: label_of(verdict) for index, verdict in enumerate(verdicts) if verdict & _INSERT_BITS}


def end_percent(verdict: int) -> int:
    return verdict >> _END_CHANCE & 127


def mark_percent(verdict: int) -> int:
    return verdict >> _MARK_CHANCE


def as_ending(verdict: int) -> int:
    """The verdict for a token that closes its sentence, whatever the network thought."""
    if mark(verdict) in SENTENCE_ENDS:
        return verdict
    return verdict & ~_MARK_BITS | verdict >> _ENDING & _MARK_BITS
