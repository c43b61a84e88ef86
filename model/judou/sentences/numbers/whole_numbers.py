"""Numbers that are said with their tens and hundreds."""

import regex

from judou.sentences.numbers.numerals import NUMERALS, cardinal, is_clipped, value
from judou.sentences.numbers.run import IS_MEASURED, TIMES_A_DAY, Run
from judou.sentences.numbers.words import COUNTER, DIGIT, END, TO, UNIT
from judou.sentences.reading import DIGITS, FOREIGN

_SHOWS_AMOUNT = regex.compile(f"{END}|[块元多的一{FOREIGN}{DIGITS}]|左右|{TO}|{UNIT}")
_AFTER_JUST_IN_CASE = regex.compile("(?<=[十百千]万一)|(?<=万一)[不没有你他她出]")  # 两千|万一
#: As in 手续费五十|一笔. Nobody counts a hundred months, either.
_PRICE_OF_ONE = regex.compile(
    f"(?<=(?:[费价租薪]|租金|工资|门票)是?)[{NUMERALS}]+(?:{COUNTER}|[笔单平间])|[{NUMERALS}]*百.十一个月"
)
#: The second half of 三到五百 or 二、三十, whose unit belongs to both halves.
_SHARES_UNIT = regex.compile(f"(?<=(?<![第{NUMERALS}])(?P<low>{DIGIT})(?P<link>{TO}|，))(?P<high>{DIGIT})[十百千]")


def whole_number(run: Run) -> str | None:
    if run.spoken.rstrip("万亿") == "十" and run.text.endswith("数", 0, run.start):
        return None  # 数十万
    if _may_end_sooner(run):
        return None
    if shared := _SHARES_UNIT.match(run.text, run.start):
        step = (value(shared["high"]) or 0) - (value(shared["low"]) or 0)
        if len(run.spoken.rstrip("万亿")) == 2 and (step == 1 or (step > 1 and shared["link"] != "，")):
            return None
    return cardinal(run.spoken)


def _may_end_sooner(run: Run) -> bool:
    """Whether a number's last digit may as well start the words after it, as in 三百|二手 and 二十|一共."""
    if run.spoken.endswith("十一") and (run.at_stop(TIMES_A_DAY) or run.at_start(_PRICE_OF_ONE)):
        return True
    if run.at_stop(_SHOWS_AMOUNT):
        return False
    if not is_clipped(run.spoken):
        return run.spoken.endswith("十一") and not run.at_stop(IS_MEASURED) and run.ends_in_word
    if run.at_stop(IS_MEASURED) or run.at_stop(_AFTER_JUST_IN_CASE) or run.ends_in_word:
        return True  # nobody counts with a clipped number: 三百一个 is 300 for one
    word, tag = run.next_word
    return len(word) == 1 and tag[0] in "na"  # such a noun or adjective is part of a word: 八千|五险一金
