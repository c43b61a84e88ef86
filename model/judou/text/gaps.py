"""What to do with the punctuation and spaces that the input brought along."""

import re

import regex

from judou.text.cues import is_cue
from judou.text.labels import COMMA, ENUMERATION, NONE, SENTENCE_ENDS, mark_of
from judou.text.tokens import EMOJI, LETTER, WRITTEN_MARKS, is_unspaced

_OPENER = r"[\p{Ps}\p{Pi}]"
_LEAD = regex.compile(rf"(?r)(?:{_OPENER}|(?<=\s)['\"]|\s)*(?:(?<=\s)’)?$")
_MAY_OPEN = regex.compile(rf"{_OPENER}|['\"＂＇…—]|\.\.|’$")
_STARTS_WORD = regex.compile(rf"{LETTER}|\p{{M}}|-\d|\..|\p{{Sc}}", regex.VERSION1)
_ENDS_WORD = regex.compile(rf"{LETTER}|\p{{M}}|[%+#]", regex.VERSION1)
_NARROW = regex.compile(rf"(?:[!-~“”‘’]| ?(?={EMOJI})\X)*")
_MARKS = re.compile(f"[{WRITTEN_MARKS}]+")
_MARKS_BUT_PAUSES = re.compile(f"(?:(?![…—])[{WRITTEN_MARKS}])+")
_NARROW_MARK_LAST = re.compile(rf"[,.?!:;][^{WRITTEN_MARKS}]*\Z")
DOT_BEFORE_COMMA = re.compile(r"\.(?=[,，])")  # an abbreviation's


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


def split_at_marks(gap: str) -> tuple[str, str]:
    """A gap up to its last mark, and what follows that."""
    rest = _MARKS.split(gap)[-1]
    return gap.removesuffix(rest), rest


def opening_part(gap: str) -> str:
    """What may stand before the first token: marks and closers with no text before them are dropped."""
    found = _MAY_OPEN.search(gap)
    return gap[found.start() :] if found else ""


def has_mark(gap: str) -> bool:
    return _MARKS.search(gap) is not None


def ends_sentence(gap: str) -> bool:
    return any(mark_of(character) in SENTENCE_ENDS for character in DOT_BEFORE_COMMA.sub("", gap))


def can_close(gap: str) -> bool:
    """Whether a sentence may be left to end on this gap: on any mark or pause but a comma."""
    marks = "".join(_MARKS.findall(DOT_BEFORE_COMMA.sub("", gap)))
    return any(mark_of(character) not in (COMMA, ENUMERATION) for character in marks)


def without_marks(gap: str) -> str:
    """Quotes and brackets stay."""
    return _MARKS.sub("", gap)


def close_with(trail: str, mark: str) -> str:
    """End a trail on `mark`, which takes the place of any comma in it."""
    if DOT_BEFORE_COMMA.match(trail) and mark != ".":
        return "." + close_with(trail[1:], mark)
    places = [place for place, character in enumerate(trail) if mark_of(character) != NONE]
    if not places:
        return trail + mark
    return trail[: places[0]] + mark + "".join(c for c in trail[places[0] :] if mark_of(c) == NONE)


def join_gaps(before: str, trailing: str, leading: str, after: str) -> str:
    """The gap between two separate words, from what trailed the one and what led the other."""
    if leading and has_mark(trailing):
        leading = _MARKS_BUT_PAUSES.sub("", leading)
    gap = trailing + leading
    if not after or is_unspaced(before) or not _NARROW.fullmatch(gap):
        return gap
    words_meet = (_ENDS_WORD.match(before[-1]) or is_cue(before)) and (_STARTS_WORD.match(after) or is_cue(after))
    if not (words_meet or ends_sentence(gap)):
        return gap
    lead = opening_part(leading)
    return f"{gap.removesuffix(lead)} {lead}"


def takes_space(token: str, trail: str) -> bool:
    """Whether a space parts a record that ends so from the next: after a half-width mark, unless it follows Chinese."""
    return not is_unspaced(token) and _NARROW_MARK_LAST.search(trail) is not None


def is_glued(before: str, gap: str, after: str) -> bool:
    """Whether two tokens are written as one thing, as in `f(x)`, `报表.xlsx` or `'cause`, which a mark would break."""
    if not after[0].isascii() or is_cue(before) or is_cue(after):
        return False
    if not gap and after.startswith(".") and after[1:2].isalpha():
        return True
    return gap in ("'", "’") or (before[-1].isascii() and gap.isascii() and gap == "".join(gap.split()))
