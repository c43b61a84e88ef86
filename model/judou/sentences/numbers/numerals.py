"""How a numeral is written in digits. Each function returns None unless its text has exactly one value."""

import re
from decimal import Decimal
from functools import lru_cache

import cn2an

#: The digits as they are read out one by one.
FIGURES = "零〇一幺二三四五六七八九"
NUMERALS = FIGURES + "两十百千万亿"

_TO_DIGITS = str.maketrans(FIGURES, "001123456789")
_LONGEST = 32  # characters of the longest number that cn2an reads
_ZERO_BEFORE_THOUSANDS = re.compile("(?<=万)零(?=.千)")
_WAN, _YI = 10**4, 10**8


def figures(spoken: str) -> str | None:
    """幺三八 is 138."""
    return spoken.translate(_TO_DIGITS) if spoken and not spoken.strip(FIGURES) else None


@lru_cache(maxsize=4096)
def value(spoken: str) -> int | None:
    """三百五十 and 三百五 are 350. cn2an also reads much that is no number, so it has to spell the value back."""
    if not spoken or len(spoken) > _LONGEST or spoken.endswith(("两十", "十两", "百两", "千两", "万两", "零两")):
        return None
    try:
        number = int(cn2an.cn2an(spoken, "normal"))
        proper = _plain(cn2an.an2cn(number))  # it reads larger numbers than it spells
    except ValueError, KeyError:
        return None
    return number if _plain(spoken) in (proper, proper.rstrip("十百千万")) else None


def is_clipped(spoken: str) -> bool:
    """Whether the last unit is left unsaid, as in 三百五."""
    return len(spoken) > 2 and spoken[-1] in FIGURES and spoken[-2] in "百千万亿"


def cardinal(spoken: str) -> str | None:
    """A round number keeps its 万 or 亿, as writers do: 5000万 and 1.2亿, but 35000."""
    for unit in ("万亿", "亿", "万"):
        counted = spoken.removesuffix(unit)
        if counted != spoken and _may_count(counted, unit) and (count := value(counted)):
            return f"{count}{unit}"
    number = value(spoken)
    if number is None:
        return None
    if number < _YI or number % _WAN:
        return str(number)
    is_round = number % (_YI // 100) == 0
    return f"{Decimal(number) / _YI}亿" if is_round else f"{number // _YI}亿{number % _YI // _WAN}万"


def decimal(spoken: str) -> str | None:
    """三点一四 is 3.14, and 一点五万 is 1.5万."""
    whole, _, fraction = spoken.partition("点")
    digits = fraction.rstrip("万亿")
    before, after = value(whole), figures(digits)
    if before is None or after is None or is_clipped(whole):
        return None
    return f"{before}.{after}{fraction.removeprefix(digits)}"


def quantity(spoken: str) -> str | None:
    return decimal(spoken) if "点" in spoken else cardinal(spoken)


def _plain(spoken: str) -> str:
    """Without the differences that speakers are free to make."""
    return _ZERO_BEFORE_THOUSANDS.sub("", spoken.replace("两", "二").replace("〇", "零").replace("百一十", "百十"))


def _may_count(spoken: str, unit: str) -> bool:
    """十万二十万 and 五千一万 are two amounts each, where 三万五千亿 is one."""
    return not (is_clipped(spoken) or unit[0] in spoken or "亿" in spoken)
