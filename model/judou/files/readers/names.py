"""Names that stand on the line above the speech. No colon shows what they are, so the lines around them must."""

from collections import Counter

import regex

from judou.files.lines import Line
from judou.files.readers.labels import ASIDE, CLOCK, DATE_AND_TIME, NUMBERED_SPEAKER, SPEECH_WORD, read_label

_SURE_PER_ODD = 3  # cues that open with a sure name, for each that opens with nothing like one
_NAME_PART = r"(?:\p{Han}{1,4}+(?!\p{Han})|\p{Lu}[\p{Latin}.'’]{0,20}+|[a-z_]{0,20}+\d{1,12}+)"
_NAME = rf"(?!.{{0,40}}?{SPEECH_WORD}){_NAME_PART}(?:(?:, |[ ·_-])?{_NAME_PART}){{0,2}}{ASIDE}"
_UNNAMED = regex.compile(rf"{NUMBERED_SPEAKER}|Unknown|未知")
_LONE_NAME = regex.compile(_NAME)
_SURNAMES = (
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅高郑鄭梁谢謝宋唐许許韩韓邓鄧冯馮曹彭曾肖萧蕭田董潘袁蔡蒋蔣余于杜叶葉"
    "程魏苏蘇吕呂丁任卢盧姚沈钟鍾姜崔谭譚陆陸范汪廖石金韦韋贾賈夏付傅方邹鄒熊白孟秦邱侯江尹薛闫阎雷龙龍黎史陶贺賀毛郝顾顧龚龔邵万萬"
    "钱錢戴严嚴莫孔向常汤湯康易乔喬赖賴文洪庄莊"
)
_ROLE = (
    r"客服|客[户戶]|用[户戶]|[坐座]席|主持|嘉[宾賓]|[记記]者|[访訪]者|老[师師]|同[学學]|[经經]理"
    r"|[医醫]生|患者|先生|女士"
)
_FULL_NAME = rf"(?<!\p{{Han}})(?:[{_SURNAMES}小老阿]|[欧歐][阳陽]) ?\p{{Han}}{{1,2}}(?!\p{{Han}})"
#: Where one line is all the evidence, a Chinese name must show itself by a surname or a role.
_NAME_SIGN = rf"\P{{Han}}*+$|.{{0,30}}?(?:{_ROLE}|{_FULL_NAME})"
_TIME_AND_NAME = regex.compile(rf"\s*+{CLOCK}\s++(?={_NAME_SIGN}){_NAME}\s*+$")
_DATED = regex.compile(rf"\s*+{DATE_AND_TIME}")
#: In a chat, people call themselves anything.
_DATE_AND_NICKNAME = regex.compile(rf"{_DATED.pattern}\s++[^:：，。？！\t]{{1,20}}+\s*+$")


def may_name_speaker(text: str) -> bool:
    """Whether this is a time and a few words, which are a name or speech according to the next line."""
    return bool(_TIME_AND_NAME.match(text) or _DATE_AND_NICKNAME.match(text)) and not read_label(text).speaker


def names_speaker(text: str, below: str) -> bool:
    """Whether the words after this line's time name the speaker of the next line with text.

    >>> names_speaker("00:20 小和", "我同意"), names_speaker("00:20 同意", "00:25 散会")
    (True, False)
    """
    if not (below and may_name_speaker(text)) or may_name_speaker(below):
        return False
    if _DATED.match(text):
        return not _DATED.match(below)
    label = read_label(below)
    return label.start_ms is None and not label.speaker and any(map(str.isalpha, below))


def split_names(cues: list[list[Line]]) -> list[tuple[str | None, list[Line]]]:
    """Each cue's speaker and lines of speech. Teams and Premiere give the first line of every cue to a name."""
    filled = [[line for line in lines if line.text.strip()] for lines in cues]
    names = _names([[line.text.strip() for line in lines] for lines in filled if lines])
    return [
        (name, lines[1:]) if lines and (name := lines[0].text.strip()) in names else (None, lines) for lines in filled
    ]


def _names(cues: list[list[str]]) -> set[str]:
    """A name comes back above other words. Unless most cues open with one, the first lines are speech."""
    different = {tuple(texts) for texts in cues}
    counts = Counter(texts[0] for texts in different if len(texts) > 1)
    sure = odd = 0
    for first, *_ in different:
        if _UNNAMED.fullmatch(first):
            sure += 1
        elif _LONE_NAME.fullmatch(first):
            sure += counts[first] > 1
        else:
            odd += 1
    return set(counts) if sure > max(len(different) / 2, _SURE_PER_ODD * odd) else set()
