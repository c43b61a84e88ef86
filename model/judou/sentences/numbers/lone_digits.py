"""Where a single digit is written as one. Anywhere else it reads well as a character."""

import regex

from judou.sentences.numbers.numerals import FIGURES, NUMERALS
from judou.sentences.numbers.words import DIGIT, END, HOUR_TO, MEASURE, TIME_OF_DAY, TO, UNIT
from judou.sentences.reading import DIGITS, LATIN, SYMBOL

_NUMBER = f"[{NUMERALS}]+"
_BIG_NUMBER = f"(?:十|{DIGIT}[十百千万亿点])[{NUMERALS}]*"

# Each of these matches at a single digit, for which a dot stands.
_DATES = [
    f"[^一两]月|(?<=年)一月|一月(?:[份底初]|[上中下]旬|{_NUMBER}[日号])",  # 一月一次 is "once a month"
    f"(?<=[{NUMERALS}{DIGITS}]月|[日号]{TO}).[日号]",
    f".{TO}(?:[^一两]|十[一二]?)月",
]
_TIMES = [
    f"(?<![第这那]).点(?:钟|半(?!点)|[一三]刻|{TO}{_NUMBER}点)|(?<![第有块毛])[五六七八九]点",
    f"(?<={TIME_OF_DAY}|{HOUR_TO})(?:[^一][点时]|一点(?:{END}|多|左右))",  # 一点 is also "a bit"
    f".时{_NUMBER}分|(?<=[{NUMERALS}]时).分|.分{_NUMBER}秒|(?<=[{NUMERALS}]分).秒",
    f"(?<=[{NUMERALS}]日).时(?![间代候期])|.小时{_BIG_NUMBER}分",
]
_ENDS_AMOUNT = f"(?:{END}|[毛角钱的多]|左右|包邮)"
_TENTHS = f"[五六七八九](?!{MEASURE}|[二三四五六七八九十百千万折成])"
_AMOUNTS = [
    f".[块米]{DIGIT}{_ENDS_AMOUNT}|.米[五六七八九][{FIGURES}]|.兆{_BIG_NUMBER}",  # 三块五, 一米七五, 一兆六千亿
    f"(?<=[{NUMERALS}][块米]|十{DIGIT}?度).{_ENDS_AMOUNT}|(?<=块{DIGIT}[毛角]).(?:{END}|分)",  # the 五 of 三块五
    f".块{_TENTHS}|(?<=[{NUMERALS}]块){_TENTHS}",  # 十九块九到手
    f"(?<=[{NUMERALS}]元).角|(?<=[{NUMERALS}]元{DIGIT}角).分|两米[一二三][{FIGURES}]",
    f"(?<=(?:三十[五六七八九]|四十一?)度)[^一两](?!{MEASURE})",  # a fever's tenth of a degree
    f"[^一]{UNIT}|(?<=零下).|(?<=负).(?:{END}|度)",
]
_PAIRS = [
    f".(?:{TO}(?![^一][十百千](?![{FIGURES}]))|[比乘]){_BIG_NUMBER}(?![{NUMERALS}几]|分之)",  # but not 三到五百
    f"(?<={_BIG_NUMBER}(?:{TO}|[比乘])).(?:{END}|{MEASURE})",
    f".度{TO}{_BIG_NUMBER}度|(?<=[{NUMERALS}{DIGITS}{SYMBOL}]杠).|.杠[{NUMERALS}]",  # 八杠五杠二零一八
]
_ADDRESSES = [".号(?:楼|线(?!索))", f"(?<={_NUMBER}(?:号楼|[栋幢])).单元", f".[栋幢]{_NUMBER}单元"]
_NAMES = [
    f"(?<!第)[^两]{SYMBOL}(?![恤歌图])",  # 五G, but not 一T恤
    f"(?<={SYMBOL})[^一两](?:页面|(?!{MEASURE}|[大维]))|(?<=一{SYMBOL})一(?!{MEASURE})",  # H五, 一V一
    f"(?<={LATIN})[^一两](?:{END}|[的和与跟就也都了这吗吧呢啊])",  # MP三, but not the count in BAT三巨头
]

LONE_DIGIT = regex.compile("|".join(_DATES + _TIMES + _AMOUNTS + _PAIRS + _ADDRESSES + _NAMES))
