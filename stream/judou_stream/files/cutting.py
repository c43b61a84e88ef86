"""Cut punctuated text at the places where its input was cut.

Here a letter is any character but white space and punctuation. The engine keeps them all, so they can be counted.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from judou.errors import JudouError
from judou.text.gaps import has_mark
from judou.text.labels import OPENERS
from judou.text.quantities import NUMERAL
from judou.text.render import join_sentences
from judou.text.tokens import UNSPOKEN

_LETTER = regex.compile(rf"[^\s{UNSPOKEN}]")
_EDGES = regex.compile(rf"([\s{UNSPOKEN}]*+)((?:.*[^\s{UNSPOKEN}])?)(.*)", regex.DOTALL)
_SOURCE = regex.compile(rf"{NUMERAL}|[负負]|\p{{Latin}}")  # the start of what a number or a phrase was written from
_POWER = regex.compile("[万萬亿億]+")


class Rewritten(NamedTuple):
    """A sentence. Its letters differ between the two only if a stage, such as that of numbers, changed them."""

    said: str
    written: str


def letters(text: str) -> str:
    return "".join(_LETTER.findall(text))


def edges(text: str) -> tuple[str, str, str]:
    """What stands before the first letter, the text from there to the last letter, and what follows."""
    found = _EDGES.match(text)
    assert found
    return found[1], found[2], found[3]


def cut(parts: Sequence[str], sentences: Sequence[Rewritten]) -> list[str]:
    """The written text, in one piece for each part of what was said.

    New marks go with the part before them, and opening quotes with the part after. Given punctuation stays in its
    part. Words that were rewritten as one go to the first of their parts.

    >>> cut(["他说", "快走"], [Rewritten("他说快走", "他说：“快走！”")])
    ['他说：', '“快走！”']
    """
    text = join_sentences([sentence.written for sentence in sentences])
    if len(parts) == 1:
        return [text]
    counts = [0, *accumulate(len(letters(part)) for part in parts)]
    written_counts = _written_counts(sentences)
    if counts[-1] != len(written_counts) - 1:
        raise JudouError(f"the marks could not be put back into the text that starts {parts[0][:20]!r}")
    offsets = [found.start() for found in _LETTER.finditer(text)]
    pieces: list[str] = []
    done, given_trail = 0, ""
    before: str | None = None  # the last piece that has letters, still without what follows them
    between: list[str] = []  # the pieces since, which have none
    for part, (first, stop) in zip(parts, pairwise(written_counts[count] for count in counts), strict=True):
        lead, core, trail = edges(part)
        if first == stop:
            between.append("" if core else part)
            continue
        new_trail, *between, lead = _share(text[done : offsets[first]], given_trail, [*between, lead])
        pieces += between if before is None else [before + new_trail, *between]
        done = offsets[stop - 1] + 1
        before, between, given_trail = lead + text[offsets[first] : done], [], trail
    new_trail, *between = _share(text[done:], given_trail, between)
    return pieces + (between if before is None else [before + new_trail, *between])


def _written_counts(sentences: Sequence[Rewritten]) -> list[int]:
    """For each number of letters said, from none to all, how many have been written."""
    counts = [0]
    for sentence in sentences:
        said, written, base = letters(sentence.said), letters(sentence.written), counts[-1]
        if said == written:
            counts += range(base + 1, base + len(said) + 1)
            continue
        counts += (base + count for count in _aligned_counts(sentence))
        counts[-1] = base + len(written)
    return counts


def _aligned_counts(sentence: Rewritten) -> Iterator[int]:
    """For each letter said, how many of the sentence's have been written. Its marks help to part two rewrites."""
    said, written = ([character.lower() for character in text] for text in sentence)
    counts = [*accumulate((bool(_LETTER.match(character)) for character in sentence.written), initial=0)]
    for change, first, stop, new_first, new_stop in SequenceMatcher(None, said, written, False).get_opcodes():
        for place in range(first, stop):
            if not _LETTER.match(sentence.said, place):
                continue
            if change == "equal":
                yield counts[new_first + place + 1 - first]
            elif not _SOURCE.search(sentence.said, first, place + 1):  # a filler, before any rewritten word
                yield counts[new_first]
            elif place + 1 < stop and (power := _POWER.match(sentence.written, new_stop)):
                yield counts[power.end()]  # 三千|五百万 is 3500万, and not 3500
            else:
                yield counts[new_stop]


def _share(gap: str, given_trail: str, later: list[str]) -> list[str]:
    """Share a written gap between the part before it, which comes first, and what `later` parts held of it."""
    trail, spaced, dropped = gap, any(map(str.isspace, gap)), set()
    for character in reversed("".join("".join(later).split())):
        head, found, tail = trail.rpartition(character)
        trail = head + tail
        if not found and has_mark(character):
            dropped.add(character)
    if not has_mark(trail):  # a given mark goes only where another takes its place
        dropped.clear()
    later = ["".join(c for c in part if c not in dropped and (spaced or not c.isspace())) for part in later]
    if later and (opener := trail[-1:]) in OPENERS and opener not in given_trail:
        trail, later[-1] = trail[:-1], later[-1] + opener
    if any(map(str.isspace, "".join(later))):
        trail = trail.rstrip()
    return [trail, *later]
