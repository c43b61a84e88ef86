"""Where a speaker may pause or hesitate inside a number, and still go on with it."""

from collections.abc import Sequence
from functools import cache

import regex

from judou.text.quantities import COMPARED, FIGURE, NUMERAL, POWER, UNIT, is_numeral

HESITATIONS = frozenset("呃嗯")

REACH = 14  # tokens on each side, which is enough for a phone number
_POINT = "[点點]"
_SPELLED = f"(?:{FIGURE}|{POWER}|[两兩])"
MOBILE_START = f"[一幺][三四五六七八九]{FIGURE}"  # a mobile number's first three digits of eleven
_MOBILE = f"(?<!{NUMERAL})(?!一九){MOBILE_START}"  # until it is complete, 一九 is more often a year

# Each pattern matches at the place of the pause.
_AFTER_NUMBER = f"(?<={_SPELLED}(?:{_POINT}|分之)?)(?<!(?:{COMPARED})一{_POINT})"
_AFTER_HALF = (
    f"(?<=(?<![晚夜晨天日号到])零{_POINT}"  # 零点|五, unless that is midnight
    f"|分之(?:{_SPELLED}+{_POINT})?"  # 百分之|三, 百分之三点|五
    f"|{POWER}零"  # 一百零|五
    f"|{_MOBILE}{FIGURE}{{0,7}})"
)
_BEFORE_HALF = (
    f"(?<={NUMERAL})(?:"
    f"(?!百度)[百千万萬亿億](?:$|{UNIT}|[二两三四五六七八九零多的左以吧啊呢是就了人])"  # 三百|万, but not 三百|万科
    f"|{_POINT}{FIGURE}(?![下些起点點样直定]))"  # 百分之三|点五
)
_AFTER_LAST_DIGIT = (
    f"(?<={_POINT}{FIGURE}+|{_MOBILE}{FIGURE}{{8}})(?!{FIGURE}{{3}}|{FIGURE}{_POINT}{FIGURE})"  # a decimal's or phone's
    f"|(?<={FIGURE}{{4}}){FIGURE}(?!年){UNIT}"  # 一零二四|六号窗口
)
_IN_DICTATION = (
    f"(?<={FIGURE}{{2}})(?!{_AFTER_LAST_DIGIT}|一[定直起下般共样些会]){FIGURE}"
    f"|(?<=(?<!{NUMERAL}|[第周期点點])(?!一){FIGURE})(?!一九|二[零〇]){FIGURE}{{3}}"  # 五|八二六, but not before a year
    r"|(?<=\d)\d++(?![.%])"
)
_IN_LARGE_AMOUNT = f"(?<=[百千万萬亿億])(?:{FIGURE}|[两兩]){POWER}"  # 两万|五千
_SPANS_PAUSE = f"{_AFTER_HALF}{_SPELLED}|{_BEFORE_HALF}|{_IN_DICTATION}"
_SPANS_HESITATION = f"{_SPANS_PAUSE}|{_IN_LARGE_AMOUNT}"

_compiled = cache(regex.compile)  # most texts need none of them


def may_go_on(tokens: Sequence[str]) -> bool:
    """Whether the tokens end in a spelled number, which more words could give another value."""
    return _matches(_AFTER_NUMBER, tokens, len(tokens))


def is_unfinished(tokens: Sequence[str]) -> bool:
    """Whether the tokens end in a number that must go on."""
    return _matches(_AFTER_HALF, tokens, len(tokens))


def spans_pause(tokens: Sequence[str], place: int) -> bool:
    """Whether a number goes on across a long pause before this token: it is dictated, or one half is no number."""
    return _matches(_SPANS_PAUSE, tokens, place)


def are_two_numbers(tokens: Sequence[str], place: int) -> bool:
    """Whether numerals stand on both sides of a break before this token, and the break parts them."""
    return is_numeral(tokens[place - 1]) and is_numeral(tokens[place]) and not spans_pause(tokens, place)


def spans_hesitation(tokens: Sequence[str], place: int) -> bool:
    """Whether a number may go on across the hesitation beside this place, and any commas around that."""
    return _matches(_SPANS_HESITATION, tokens, place)


def _matches(pattern: str, tokens: Sequence[str], place: int) -> bool:
    before, after = _fluent(tokens[max(place - REACH, 0) : place]), _fluent(tokens[place : place + REACH])
    return _compiled(pattern).match(before + after, len(before)) is not None


def _fluent(tokens: Sequence[str]) -> str:
    return "".join(token for token in tokens if token not in HESITATIONS and token != "，")
