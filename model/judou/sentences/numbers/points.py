"""Numerals around 点, which is a decimal point, "o'clock", "a point" and "a bit"."""

import regex

from judou.sentences.numbers.numerals import FIGURES, cardinal, decimal, figures, value
from judou.sentences.numbers.run import IS_MEASURED, TIMES_A_DAY, Run
from judou.sentences.numbers.words import COUNTER, DIGIT, END, HOUR_TO, TIME_OF_DAY, UNIT
from judou.sentences.reading import BREAKS, FOREIGN
from judou.text.quantities import COMPARED

_HAS_UNIT = regex.compile(f"{UNIT}|[倍米吨克斤秒度岁升亩寸级]|块钱|个(?:百分点|小时|月|亿|点)|小时|分钟")
_SHOWS_NO_MINUTE = regex.compile(f"{UNIT}|{COUNTER}|分钟|[块毛克米岁号码]")
_COUNTS_AT_A_TIME = regex.compile("个?人|位|楼")
_STARTS_SPAN_OF_TIME = regex.compile("[年天]期|天[了前后]|月[份底初]")
_AT_END = regex.compile(END)
_AFTER_TIME_OF_DAY = regex.compile(f"(?<={TIME_OF_DAY})")
_AFTER_SCORE = regex.compile(
    f"(?<=第|(?:评分|得分|分数|成绩|平均|总分|[得打拿考]了?|版本|[{FOREIGN}])[^{BREAKS}]{{0,4}})"
)
_AFTER_FIRST_HOUR = regex.compile(f"(?<={HOUR_TO})")  # 两点到五点|三个小时
_AFTER_POINTER = regex.compile("(?<=[第这那]|以[上下]|上述)")
#: 快一点|五分钟就到, but not 高1.5倍.
_A_BIT_MORE = regex.compile(f"(?<={COMPARED})一点(?:十|{DIGIT}(?![{FIGURES}倍]|个百分点))")
_LAST_HOUR, _LAST_MINUTE = 24, 59


def with_point(run: Run) -> str | None:
    return _dotted(run) if run.spoken.count("点") > 1 else _clock_time(run) or _decimal(run)


def _clock_time(run: Run) -> str | None:
    """三点十五 is 3点15."""
    hours, _, minutes = run.spoken.partition("点")
    hour, minute = value(hours), figures(minutes) or cardinal(minutes)
    if hour is None or hour > _LAST_HOUR or not (minute and minute.isdecimal()) or int(minute) > _LAST_MINUTE:
        return None
    if minutes in ("一", "三") and run.is_before("刻"):
        return f"{hour}点{minutes}"
    if run.at_start(_AFTER_TIME_OF_DAY):
        if run.at_stop(_COUNTS_AT_A_TIME) and (len(minutes) == 1 or not run.is_before("楼")):
            return f"{hour}点{minutes}"  # 晚上七点|八个人
        is_time = run.is_before("分") or not run.at_stop(_HAS_UNIT)
    elif "十" in minutes:  # but not 这一点十分重要
        is_time = not any(map(run.at_start, (_AFTER_POINTER, _A_BIT_MORE))) and not run.at_stop(_SHOWS_NO_MINUTE)
        is_time &= run.spoken != "一点十" or run.is_before("分，", "分。")
    else:  # 12点05 is also a fair way to write a decimal that has no unit
        is_time = minute.startswith("0") and hour > 0 and not run.at_start(_AFTER_SCORE) and not run.at_stop(_HAS_UNIT)
    return f"{hour}点{minute}" if is_time and len(minute) <= 2 and minute != "0" else None


def _decimal(run: Run) -> str | None:
    """A digit after 点 may start the next phrase."""
    whole, _, fraction = run.spoken.partition("点")
    if run.is_before("点") and (value(whole) or 0) <= _LAST_HOUR and len(fraction) == 1:
        return None  # 八点九点, 一点一点
    if run.at_start(_A_BIT_MORE) or (run.at_start(_AFTER_FIRST_HOUR) and run.is_before("个")):
        return None
    if len(fraction) == 4 and run.is_before("年"):
        return None  # 第三点|二零二五年
    if len(fraction) > 1 and fraction[-1] in FIGURES and run.at_stop(_STARTS_SPAN_OF_TIME):
        return None  # 一点五|五年期
    if fraction.endswith("一") and run.at_stop(TIMES_A_DAY):
        return None
    if len(fraction) == 1 and whole != "零" and not run.at_stop(_HAS_UNIT):
        starts_a_word = fraction == "一" and (run.ends_in_word or run.next_word[1] == "v")  # 八点一起, 六点一下班
        is_a_bit = run.spoken == "一点一"
        is_in_doubt = (starts_a_word or is_a_bit) and not run.at_stop(_AT_END) and not run.is_before("分")
        if is_in_doubt or run.at_start(_AFTER_POINTER) or run.is_before("个", "号", "楼", "刻", "是"):
            return None
    return decimal(run.spoken)


def _dotted(run: Run) -> str | None:
    """A version or an address, such as 3.11.2."""
    parts = [figures(part) or cardinal(part) or "" for part in run.spoken.split("点")]
    is_number = all(map(str.isdecimal, parts)) and set(parts) != {"1"}
    is_stutter = run.at_stop(IS_MEASURED) or run.is_before("左右")  # 五点|五点六升
    is_two = any(len(part) > 1 and part.startswith("0") for part in parts)  # 一点零|二点零
    return ".".join(parts) if is_number and not (is_stutter or is_two) else None
