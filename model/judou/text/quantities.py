"""Places inside a number, a quantity and its unit, or spelled letters."""

import re

_DIGIT = "[零〇一二两兩三四五六七八九幺]"
POWERS = "十百千万萬亿億"
POWER = f"[{POWERS}]"
FIGURE = "[零〇一二三四五六七八九幺]"
NUMERAL = rf"(?:{_DIGIT}|{POWER}|\d)"
#: Every pattern for Chinese needs one of these within its reach.
NUMERALS = f"{_DIGIT[1:-1]}{POWERS}"
#: The two digits of an estimate, as in 三四百.
ESTIMATE = "一[两兩二]|[两兩二]三|三[四五]|四五|五六|六七|七八|八九"
#: After one of these, 一点 means "a bit" and starts no number.
COMPARED = "[早晚快慢好大小高低多少长短贵差远近轻重]|便宜"

_IN_NUMBER = [
    rf"(?<={NUMERAL}){POWER}",  # 三|十, 5|万
    rf"(?<=(?:{_DIGIT}|{POWER})[十百千万萬亿億]|(?<!{POWER})十){_DIGIT}",  # 三十|五
    rf"(?<=(?:{FIGURE}|[点點]){FIGURE}){FIGURE}|(?<={FIGURE}){FIGURE}{{2}}",  # 八八|零六
    rf"(?<={_DIGIT}|{POWER})[点點](?:{FIGURE}|[十半])",  # 三|点八
    rf"(?<=(?:(?!一){_DIGIT}|{POWER}|(?:{POWER}|之)一)[点點])(?:{FIGURE}|[十半])",  # 三点|八
    rf"(?<=(?<!{COMPARED})一[点點])(?:{FIGURE}(?:{FIGURE}|{POWER}|[倍米元])|半|十{FIGURE}?分)",
    rf"(?<=一[点點]){FIGURE}(?:{FIGURE}|倍)",  # 高一点|五倍
    rf"(?<=(?=(?:{ESTIMATE}){POWER}).)",  # 三|五千
    rf"(?<=十(?={ESTIMATE}).)",  # 二十一|二岁
    rf"(?<={FIGURE}{{2}})[两兩]{_DIGIT}|(?<={FIGURE}{{2}}[两兩]{{1,2}}){_DIGIT}",  # 幺三八|两两
    rf"(?<={POWER})分之|(?<={POWER}分)之|(?<=(?:{_DIGIT}|{POWER})分之){NUMERAL}",  # 百分之|十
]

_LONG_UNIT = (
    "分钟|分鐘|秒钟|秒鐘|小时|小時|毫秒|星期|个月|個月|公里|千米|厘米|毫米|纳米|英里|英寸|英尺|海里|公斤|"
    "千克|毫克|毫升|公顷|平方|立方|平米|美元|美金|欧元|英镑|日元|港币|块钱|塊錢|摄氏|千瓦|毫安|赫兹|百帕"
)
_SHORT_UNIT = "[年月日号號天周秒分点點时時岁歲元块塊毛角米克斤两吨噸升度倍折个個次件位名台张張条條层層页頁楼樓]"
UNIT = f"(?:{_LONG_UNIT}|{_SHORT_UNIT})"
#: A unit, and the smaller one that may follow it in the same quantity.
_UNIT_STEPS = (
    ("年", "[个個]?月"),
    ("月", "[日号號]"),
    ("天", "[个個]?小[时時]"),
    ("小[时時]|[点點时時]", "分"),
    ("分[钟鐘]?", "秒"),
    ("[元块塊]", "[角毛]"),
    ("[角毛]", "分"),
    ("米", "厘米|公分"),
    ("斤", "[两兩]"),
    ("[岁歲]", "[个個]月"),
)
#: 一 and 第二 also end phrases (统一, 第二，…), so only other numbers bind the unit after them.
_AMOUNT = rf"(?:\d|(?<![第周期初其])(?!一){NUMERAL})"
_IN_QUANTITY = [
    rf"(?<={_AMOUNT})[多余几幾来]?{UNIT}|(?<={_AMOUNT}[多余几幾来]){UNIT}",  # 12|分钟, 30多|米
    rf".(?<={NUMERAL}[多余几幾来]?(?:{_LONG_UNIT}))",  # 12分|钟
    *(rf"(?<={NUMERAL}[个個]?(?:{big}))[零又]?{NUMERAL}+(?:{small})" for big, small in _UNIT_STEPS),  # 12分钟|40秒
    r"(?<=\d[点點米块塊])(?:\d\d?(?![\d.]|" + UNIT + ")|半)",  # 1米|75
    rf"(?<={NUMERAL}[度秒成块塊])(?!一){FIGURE}(?!{UNIT}|{POWER}|[成是])",  # 三十七度|五
    rf"(?<={NUMERAL}[码碼岁歲斤])半(?![天夜路途])",  # 三十七码|半
    rf"(?<=[一两兩]米){FIGURE}(?!{UNIT}|{POWER})",  # 一米|八五
    rf"(?<={NUMERAL})[到至比]{NUMERAL}|(?<={NUMERAL}[到至比加减乘]){NUMERAL}",  # 3|到5
]
_WEB, _DOMAIN = "(?i:www|三w)", "(?i:com|cn|net|org|edu|gov)"
_IN_CODE = [
    rf"(?<=(?<![A-Za-z])(?!(?i:ok))[A-Za-z]{{1,2}})(?!一九|二[零〇]){FIGURE}{{3}}",  # G|一零二, but not before a year
    r"(?<=(?<![第周期])[二三四五六七八九])[A-Za-z](?![A-Za-z])",  # 五|G
    r"(?<=(?<![A-Za-z])[A-Za-z])十[二三四五六七八九]",  # 维生素B|十二
    rf"(?<={NUMERAL}|[A-Za-z])[杠槓]{NUMERAL}|(?<=(?:{NUMERAL}|[A-Za-z])[杠槓]){NUMERAL}",  # 三|杠|五
    rf"[点點]{_DOMAIN}|(?<=[点點]){_DOMAIN}",  # 百度|点|com
    rf"(?<={_WEB})[点點]|(?<={_WEB}[点點])",  # 三w|点|百度
    r"(?<=[A-Za-z\d])艾特|(?<=[A-Za-z\d]艾)特|(?<=[A-Za-z\d]艾特)",  # wang|艾特|qq
]
#: Matches at a place in Chinese text that lies inside a number, a time or a quantity. It needs the `regex` module.
IN_CHINESE_QUANTITY = "|".join(_IN_NUMBER + _IN_QUANTITY + _IN_CODE)

_ONES = "zero|one|two|three|four|five|six|seven|eight|nine"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ENGLISH_POWER = "hundred|thousand|million|billion|trillion"
_LATIN_NUMBER = rf"(?:[-.]?\d[\d.,:\-]*|{_ONES}|ten|eleven|twelve|[a-z]+teen|{_TENS}|{_ENGLISH_POWER})"
_SYMBOL = (
    "[kcmnμ]?m|[km]?g|ml|l|[mn]?s|secs?|mins?|h|hrs?|[kmgtp]i?b|[kmg]bps|[kmg]?hz|[km]?wh?|k?v|mah?|k|px|dpi|fps|rpm|db"
    "|km/h|m/s|mph|lbs?|oz|ft|k?cal|usd|rmb|cny|eur|am|pm|a\\.m|p\\.m|[ap] m"
)
_NAMED_UNIT = (
    "(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re)|second)s?|(?:minute|hour|day|week|month|year|mile|pound"
    "|dollar|euro|cent|degree|kilo|ounce|[kmgt][a-z]{3}byte)s?|inch(?:es)?|feet|percent|o'clock"
)
_YEAR = r"(?:19|20)\d\d"
_LETTER = "[a-z]"
#: A place is a line break here, and the tokens around it are parted by spaces.
_IN_LATIN_RUN = [
    r"(?:mrs?|dr|prof)\n[a-z]",  # Mr|Smith
    r"(?-i:(?!OK)[A-Z]{2,3})\n\d{4,} (?!年)",  # SF|1234
    rf"{_LATIN_NUMBER}\n(?:{_SYMBOL}|{_NAMED_UNIT}|{_ENGLISH_POWER}) ",  # 5|km, six|p m
    rf"(?!{_YEAR}\n{_YEAR} )\d[\d\-]*\n\d[\d\-]* (?!%|{_SHORT_UNIT})",  # 400|800, but not two years, nor 3500|2024年
    rf"(?:{_TENS})\n(?:{_ONES}) |(?:{_ENGLISH_POWER})\n(?:and )?{_LATIN_NUMBER} ",  # twenty|five
    rf"(?:{_ONES}) (?:{_ONES})\n(?:{_ONES}) |(?:{_ONES})\n(?:{_ONES}) (?:{_ONES}) ",  # four one|five
    rf"{_LATIN_NUMBER} (?:h|hours?|mins?|minutes?)\n{_LATIN_NUMBER} (?:s|secs?|seconds?|mins?|minutes?) ",
    rf"(?!i\ni |a\na (?!{_LETTER} ))(?:{_LETTER}\n[a-z\d]|\d\n(?![ai] ){_LETTER}) ",  # k|p i, but not a stutter
]
_IN_LATIN = re.compile(f" (?:{'|'.join(_IN_LATIN_RUN)})", re.IGNORECASE)


def is_numeral(token: str) -> bool:
    return token in NUMERALS or (token[0].isdecimal() and token[-1].isdecimal())


def is_unit_symbol(token: str) -> bool:
    return re.fullmatch(_SYMBOL, token, re.IGNORECASE) is not None


def in_latin_run(before: list[str], after: list[str]) -> bool:
    """Whether the place between these tokens lies in a spaced number, spelled letters, or a quantity and its unit."""
    return _IN_LATIN.search(f" {' '.join(before)}\n{' '.join(after)} ") is not None
