"""Which of the input's own marks punctuate it, and which are only part of how something is written."""

import re

from judou.text.gaps import (
    DOT_BEFORE_COMMA,
    ends_sentence,
    has_mark,
    join_gaps,
    split_at_marks,
    takes_space,
    without_marks,
)
from judou.text.long_numbers import are_two_numbers
from judou.text.quantities import is_numeral
from judou.text.tokens import is_unspaced

_WIDE_MARK = re.compile("[，。？！、：；]")
_ABBREVIATION = re.compile(r"Mrs?|Ms|Dr|Prof|St|Fig|vs|[A-HJ-Z]|(?:[A-Za-z]\.)+[A-Za-z]")
_ABBREVIATION_OR_END = re.compile("Inc|Ltd|Co|Corp|Jr|etc|No|Vol")  # what follows tells which


def is_spelling(tokens: list[str], gaps: list[str], place: int) -> bool:
    """Whether the mark in `gaps[place]` is part of the text, as in `Dr. Li`, `1. 首先`, `3：1` and `北京—上海`."""
    before, gap, after = tokens[place - 1], gaps[place], "".join(tokens[place : place + 1])
    if gap == "—":
        return after[:1].isdecimal() or (is_unspaced(before) and is_unspaced(after))
    if gap in (":", "："):
        return before[-1].isdecimal() and after[:1].isdecimal()
    if gap == ". " or (gap == "." and is_unspaced(after)):
        return _numbers_item(tokens, gaps, place - 1) or _is_abbreviation(before, after)
    return False


def _numbers_item(tokens: list[str], gaps: list[str], index: int) -> bool:
    """Whether this token is the number that opens a Chinese list's item."""
    number, after = tokens[index], "".join(tokens[index + 1 : index + 2])
    is_dotted = number.isdecimal() and len(number) <= 2 and gaps[index + 1] in (".", ". ")
    return is_dotted and is_unspaced(after) and (not index or has_mark(gaps[index]))


def _is_abbreviation(token: str, after: str) -> bool:
    if _ABBREVIATION_OR_END.fullmatch(token):
        return after[:1].isdecimal() or (after[:1].islower() and token != "No")
    is_no_initial = len(token) == 1 and is_unspaced(after)  # 选B. 然后
    return _ABBREVIATION.fullmatch(token) is not None and not is_no_initial


def without_punctuation(tokens: list[str], gaps: list[str], place: int) -> str:
    """A gap between two tokens, less its marks, unless the text would read otherwise without them."""
    before, gap, after = tokens[place - 1], gaps[place], tokens[place]
    lists_numbers = gap == "、" and is_numeral(before) and is_numeral(after)
    if lists_numbers or are_two_numbers(tokens, place) or _numbers_item(tokens, gaps, place):
        return gap
    if is_spelling(tokens, gaps, place) or (DOT_BEFORE_COMMA.match(gap) and _is_abbreviation(before, after)):
        return gap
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
