"""Digits that are read one by one: a year, or a number that names something."""

import regex

from judou.sentences.numbers.numerals import FIGURES, figures
from judou.sentences.numbers.run import IS_COUNTED, Run
from judou.sentences.numbers.words import DIGIT
from judou.sentences.reading import FOREIGN
from judou.text.quantities import ESTIMATE

_AFTER_CODE_NAME = regex.compile(
    f"(?<=(?:[号码{FOREIGN}]|电话|热线|拨打?|房间)[是为]?"
    f"|(?:[尾卡账单机]号|[号证密]码|电话|[{FIGURES}]{{3}})[是为]?，)"  # these are plain enough across a comma
    "|(?<=打)一二三四五"  # the public hotline
)
_FESTIVAL_AND_DIGIT = regex.compile("(?:[六八]一八|[五六]一|三八).[折点]|六一八.[块元]")  # 五一|八折
_TAKES_LAST_DIGIT = regex.compile(f"分钟|月[份底初]|(?<=[{FIGURES}]{{3}})点(?![击开赞])")  # 四八二六|五分钟内有效
_REPEATED_DIGIT = regex.compile(f"(?<=[{FIGURES}]{{2}}，?{DIGIT}个)")  # 幺三九四个零|幺二三四
_BEFORE_DATE_OR_BIRTH = regex.compile(f"年(?:[{FIGURES}十]{{1,2}}月|出生|生人)")
_LONG_CODE = 7  # digits
_COUNTING = ("0123456789", "9876543210")
_DOUBLED = regex.compile(r"(.)(?!\1)(.)\1\2|(.)\3(?!\3)(.)\4")  # 六四六四 stutters, and 七七八八 is a saying
_TWO_YEARS = regex.compile(r"(?:(?:19|20)\d\d){2}")


def is_code(spoken: str) -> bool:
    """两 is a digit only inside a long code: elsewhere it counts something."""
    may_be_long = len(spoken) >= _LONG_CODE and not spoken.endswith("两")
    return figures(spoken.replace("两", "二") if may_be_long else spoken) is not None


def code(run: Run) -> str | None:
    spoken = run.spoken.replace("两", "二")
    digits = figures(spoken) or ""
    if run.at_start(_FESTIVAL_AND_DIGIT):
        return None
    if run.is_before("年") and len(digits) == 4:
        return digits if digits[0] in "12" else None
    if run.is_before("年") and len(digits) == 2:
        is_estimate = digits in _COUNTING[0][1:] or digits == "35" or (digits[0] == digits[1] and digits != "00")
        return None if is_estimate and not run.at_stop(_BEFORE_DATE_OR_BIRTH) else digits
    if run.at_stop(IS_COUNTED) and not run.is_before("次") and not (run.is_before("年") and len(digits) < 4):
        return None
    if spoken.startswith("一") and run.text.endswith("第", 0, run.start):
        return None  # 第一|九一一事件
    if run.at_stop(_TAKES_LAST_DIGIT) or _TWO_YEARS.fullmatch(digits):
        return None
    if run.at_start(_REPEATED_DIGIT):
        return None
    if len(digits) == 2 and digits[0] == "0" and run.is_before("毛", "角", "周", "两"):
        return None  # the 零 of 一百块零五毛 means "and"
    if "幺" in spoken or "0" in digits or run.at_start(_AFTER_CODE_NAME):
        return digits
    if len(digits) == 2:
        is_discount = run.is_before("折") and not regex.fullmatch(ESTIMATE, spoken)
        return digits if is_discount or run.text.endswith(("一米", "两米"), 0, run.start) else None
    is_counting = any(digits in row for row in _COUNTING) or set(digits) == {"1"}
    return None if is_counting or _DOUBLED.fullmatch(digits) else digits
