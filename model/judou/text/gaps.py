"""What to do with the punctuation and spaces that the input brought along."""

import re

import regex

from judou.text.cues import is_cue
from judou.text.labels import COMMA, ENUMERATION, NONE, SENTENCE_ENDS, mark_of
from judou.text.quantities import is_numeral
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
_WIDE_MARK = re.compile("[，。？！、：；]")
_ABBREVIATION = re.compile(r"Mrs?|Ms|Dr|Prof|St|Fig|vs|[A-HJ-Z]|(?:[A-Za-z]\.)+[A-Za-z]")
_ABBREVIATION_OR_END = re.compile("Inc|Ltd|Co|Corp|Jr|etc|No|Vol")  # what follows tells which
_DOT_BEFORE_COMMA = re.compile(r"\.(?=[,，])")  # an abbreviation's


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
    return any(mark_of(character) in SENTENCE_ENDS for character in _DOT_BEFORE_COMMA.sub("", gap))


def can_close(gap: str) -> bool:
    """Whether a sentence may be left to end on this gap: on any mark or pause but a comma."""
    marks = "".join(_MARKS.findall(_DOT_BEFORE_COMMA.sub("", gap)))
    return any(mark_of(character) not in (COMMA, ENUMERATION) for character in marks)


def without_marks(gap: str) -> str:
    """Quotes and brackets stay."""
    return _MARKS.sub("", gap)


def close_with(trail: str, mark: str) -> str:
    """End a trail on `mark`, which takes the place of any comma in it."""
    if _DOT_BEFORE_COMMA.match(trail) and mark != ".":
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


def is_spelling(tokens: list[str], gaps: list[str], place: int) -> bool:
    """Whether the mark in `gaps[place]` is part of the text, as in `Dr. Li`, `1. 首先`, `3：1` and `北京—上海`."""
    before, gap, after = tokens[place - 1], gaps[place], "".join(tokens[place : place + 1])
    if gap == "—":
        return after[:1].isdecimal() or (is_unspaced(before) and is_unspaced(after))
    if gap in (":", "："):
        return before[-1].isdecimal() and after[:1].isdecimal()
    if gap in (".", ". ") and before.isdecimal():  # an item's number opens its clause
        return len(before) <= 2 and is_unspaced(after) and (place == 1 or has_mark(gaps[place - 1]))
    return _is_abbreviation(before, after) and (gap == ". " or (gap == "." and len(before) > 1 and is_unspaced(after)))


def _is_abbreviation(token: str, after: str) -> bool:
    if _ABBREVIATION_OR_END.fullmatch(token):
        return after[:1].isdecimal() or (after[:1].islower() and token != "No")
    return _ABBREVIATION.fullmatch(token) is not None


def without_punctuation(tokens: list[str], gaps: list[str], place: int) -> str:
    """A gap between two tokens, less those of its marks that punctuate. 、 between numbers stays, as in 一、二、三."""
    before, gap, after = tokens[place - 1], gaps[place], tokens[place]
    if is_spelling(tokens, gaps, place) or (gap == "、" and is_numeral(before) and is_numeral(after)):
        return gap
    if _DOT_BEFORE_COMMA.match(gap) and _is_abbreviation(before, after):
        return ". "
    trail, lead = map(without_marks, split_at_marks(gap))
    return join_gaps(before, trail, lead, after)


def may_part(tokens: list[str], gaps: list[str], place: int) -> bool:
    """Whether two records may meet at the mark in `gaps[place]`, which stands between two tokens.

    They may not where it is spelling, or where joining them would change the text, as in `a != b`.
    """
    token, gap = tokens[place - 1], gaps[place]
    if is_spelling(tokens, gaps, place):
        return False
    if _WIDE_MARK.search(gap) or (is_unspaced(token) and ends_sentence(gap)):
        return True
    is_spaced = any(map(str.isspace, split_at_marks(gap)[1]))
    return is_spaced == takes_space(token, gap)


def is_glued(before: str, gap: str, after: str) -> bool:
    """Whether two tokens are written as one thing, as in `f(x)`, `报表.xlsx` or `'cause`, which a mark would break."""
    if not after[0].isascii() or is_cue(before) or is_cue(after):
        return False
    if not gap and after.startswith(".") and after[1:2].isalpha():
        return True
    return gap in ("'", "’") or (before[-1].isascii() and gap.isascii() and gap == "".join(gap.split()))
