"""What to do with the punctuation and spaces that the input brought along."""

import regex

from judou.text.labels import NONE, SENTENCE_ENDS, mark_of
from judou.text.tokens import LETTER, WRITTEN_MARKS

_OPENER = r"[\p{Ps}\p{Pi}]"
_LEAD = regex.compile(rf"(?r)(?:{_OPENER}|(?<=\s)['\"]|\s)*$")
_FIRST_OPENER = regex.compile(rf"{_OPENER}|['\"＂＇]")
_LETTER = regex.compile(rf"{LETTER}|\p{{M}}|-\d", regex.VERSION1)
_MARKS = regex.compile(f"[{WRITTEN_MARKS}]+")


def split_gap(gap: str, quoted: bool) -> tuple[str, str]:
    """Split a gap into what trails the token before it and what leads the token after it.

    A straight quote looks the same at both ends, so `quoted` says whether one stands open before the gap.
    """
    if gap.endswith('"') and quoted == (gap.count('"') % 2 == 0):
        trail, lead = split_gap(gap[:-1], quoted)
        return trail, lead + '"'
    found = _LEAD.search(gap)
    assert found
    return gap[: found.start()], found[0]


def opening_part(gap: str) -> str:
    """What may stand before the first token: marks and closers with no text before them are dropped."""
    found = _FIRST_OPENER.search(gap)
    return gap[found.start() :] if found else ""


def has_mark(gap: str) -> bool:
    return _MARKS.search(gap) is not None


def ends_sentence(gap: str) -> bool:
    return any(mark_of(character) in SENTENCE_ENDS for character in gap)


def without_marks(gap: str) -> str:
    """Quotes and brackets stay."""
    return _MARKS.sub("", gap)


def close_with(trail: str, mark: str) -> str:
    """End a trail on `mark`, which takes the place of any comma or other weak mark in it."""
    places = [place for place, character in enumerate(trail) if mark_of(character) != NONE]
    if not places:
        return trail + mark
    return trail[: places[0]] + mark + "".join(c for c in trail[places[0] :] if mark_of(c) == NONE)


def join_gaps(before: str, trailing: str, leading: str, after: str) -> str:
    """The gap between two separate words, from what trailed the one and what led the other."""
    if has_mark(trailing):
        leading = _MARKS.sub("", leading)
    gap = trailing + leading
    would_fuse = (
        gap.isascii() and " " not in gap and (before[-1] in "%+#" or _LETTER.match(before[-1])) and _LETTER.match(after)
    )
    return gap + " " if would_fuse else gap
