"""The times, names and ids that stand before the speech on a line."""

from typing import NamedTuple

import regex

_DROP_FRAME = r"\d\d(?:[:;]\d\d){2};\d\d"  # a video editor's time code
CLOCK = rf"(?:{_DROP_FRAME}|\d{{1,4}}(?:[:：]\d{{1,2}}){{1,2}}(?:[.,，:]\d{{1,9}})?)"
ARROW = r"(?:[-–—]{1,3} ?(?:>|&gt;)|→)"
_SECONDS = r"\d{1,6}(?:\.\d{1,9}s?|s)"
_TIME = rf"(?:{CLOCK}|{_SECONDS})"
_DATE = r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?"
DATE_AND_TIME = rf"{_DATE}\s++(?:[上下]午\s*+)?(?>{CLOCK})"
#: Nobody says a time of day like this.
_EXACT_CLOCK = rf"(?:{_DROP_FRAME}|\d{{1,4}}:\d\d(?::\d\d(?:[.,:]\d{{1,9}})?|\.\d{{1,9}}))"
_RANGE = rf"(?P<start>{_TIME})\s*(?:{ARROW}|[-–~,])\s*(?P<end>{_TIME})"
_BRACKETED_TIME = rf"[\[(（【<]\s*(?:{_RANGE}|(?:{_DATE} )?(?P<start>{_TIME}))\s*[\])）】>]"
_BARE_RANGE = rf"(?={_EXACT_CLOCK}|{_TIME}\s*{ARROW}|\S{{1,60}}+(?: ?[-–~]? ?\S{{1,30}}+)?\s*+$){_RANGE}(?!\S)"
_BARE_TIME = rf"(?:{_DATE}\s+)?(?:(?P<start>{_EXACT_CLOCK})|(?P<start>{CLOCK})(?:\s?[AP]M)?(?=[\s:：]|$))"
#: Subtitles and lyrics have these times, and their sentences run across lines.
_CUE_TIME = rf"{_BRACKETED_TIME}|{_BARE_RANGE}|(?P<start>{CLOCK})\s*$"

_ROLE = r"说话人|說話人|发言人|發言人|发言者|發言者|讲话人|講話人|讲者|講者|(?i:speaker|spk)"
NUMBERED_SPEAKER = rf"@?(?P<speaker>(?:{_ROLE})[ _]?(?:\d{{1,3}}|[A-Z]))(?=[\s:：\])）】(（\[]|$)"
#: What ends the opening of a sentence, as in 他说： or 会议改到 10:30, and so ends no name.
_NO_NAME = r"(?<![说說问問是到在有的了下午晚早上点點从從至]|[说說问問喊答]道|\b(?:at|is|by|to|said))"
#: Common in short speech, and rare in a name.
SPEECH_WORD = (
    r"(?:[我你您他她这這那哪啥么麼吗嗎呢吧啊呀嘛啦哦嗯呃哎唉的了是不没沒很就也还還好对對]"
    r"|再[见見会會]|谢谢|謝謝|拜拜|哈哈|可以)"
)
_WIDE_NAME = r"(?:[A-Za-z\d_·. -]{0,12}+\p{Han}){1,8}+(?:[ _-]?[A-Za-z\d]{1,12}+(?![:：.]\d|[-/]))?"
_LATIN_NAME = r"\p{L}[\p{Latin}\d_.'-]{0,23}+(?: [\p{Lu}\d][\p{Latin}\d.'-]{0,15}+(?![:：]\d)){0,3}"
ASIDE = r"(?: ?[(（](?!\d+[:：])[^()（）]{1,30}[)）])?"
_NAME = rf"(?:\*\*|@)?(?P<speaker>(?:{_WIDE_NAME}|{_LATIN_NAME}){_NO_NAME}{ASIDE})(?:\*\*)?"
_COLON = r"(?!(?<=\d)[:：]\d)[:：](?![:/\\])"
_BRACKETED_NAME = rf"[\[【<](?:{NUMBERED_SPEAKER}[\]】>]|(?P<speaker>[^\[\]【】<>]{{1,30}})[\]】>](?=\s?[:：]))"
#: Who wrote to whom: after the time in Zoom's chat, and with an account after the date and time in QQ's.
_ZOOM_SENDER = (
    r"(?:From\s[^:：]{1,120}|[从從]\s[^:：]{1,60}\s[对對]\s[^:：]{1,60}|[^:：]{1,60}\s[对對]\s+所有人 ?)(?=[:：])"
)
_QQ_SENDER = r"[^\t]{0,60}(?:\(\d{5,12}\)|<[\w.-]{1,60}@[\w.-]{1,60}>)\s*+$"
_SENDER = rf"(?<=\d:\d\d:\d\d\s{{1,3}})(?P<speaker>{_ZOOM_SENDER}|{_QQ_SENDER})"
_SPEAKER = rf"{_SENDER}|{NUMBERED_SPEAKER}|{_BRACKETED_NAME}|{_NAME}(?=\s?{_COLON})"
_TIMED_SPEAKER = rf"{_NAME}(?=\s*{_BRACKETED_TIME}|\s+(?:{_DATE}\s+)?(?:{_EXACT_CLOCK}|{CLOCK}\s*(?:[:：]|$)))"

AUDIO_SUFFIX = r"\.(?i:wav|mp3|flac|m4a|ogg|opus|aac|pcm)"
#: As in Kaldi's `text`. Before Chinese, any word with a digit may be an id. Elsewhere it must look like one.
_ID_SIGN = rf"utt\d|0\d{{3}}|[A-Za-z\d.-]*?(?:_[\w-]*\d|\d_|[A-Za-z]-?0\d|[A-Za-z]-?\d{{5}}|\d-\d+-\d|{AUDIO_SUFFIX})"
#: An id that holds Chinese is numbered as in 录音_001, or is the name or path of a sound file.
_WIDE_ID_SIGN = "|".join(
    [
        r"\S{0,200}?(?:\p{Han}(?:\d{0,20}_[A-Za-z_]{0,20}|-0)\d|\d_\p{Han})",
        rf"(?:(?![\w-]{{0,200}}?{SPEECH_WORD})|(?=[A-Za-z\d_.:-]{{0,200}}+[/\\]))\S{{1,200}}?{AUDIO_SUFFIX}(?![^\s|])",
    ]
)
_ID_WORD = r"[A-Za-z\d_./-]{1,200}+"
_WIDE_ID_WORD = r"[\w.:/\\-]{1,200}+"
_MEASURE = r"[年月日号號个個点點万萬亿億岁歲元块塊分米]"
_ID = "|".join(
    [
        rf"(?=(?a:{_ID_SIGN})){_ID_WORD}(?=[\s|]|$)",
        rf"(?={_WIDE_ID_WORD}[\s|])(?={_WIDE_ID_SIGN}){_WIDE_ID_WORD}",
        rf"(?![\d.]+\s*{_MEASURE})(?=[A-Za-z_.-]*\d)(?:{_ID_WORD}(?=[\s|])|(?:{_ID_WORD},)++)(?=[\s|]*\p{{Han}})",
    ]
)
_SQUARE_BRACKETS = r"\[[^\[\]]{1,60}\](?!\()|【[^【】]{1,60}】"
_NUMERALS = "[一二两三四五六七八九十]"
_BULLET = rf"(?:[-*>•]|\d{{1,3}}[.)])(?=\s)|{_NUMERALS}{{1,3}}、(?!{_NUMERALS})|[（(]{_NUMERALS}{{1,3}}[）)]"

_SEPARATOR = r"(?:[\s:：|*]|-(?=\s))*+"
_SPEAKER_LABEL = regex.compile(rf"(?:{_SPEAKER}){_SEPARATOR}")
_FIRST_PART = regex.compile(
    rf"\s*+(?:(?P<cue>{_CUE_TIME})|{_BARE_TIME}|{_SPEAKER}|{_TIMED_SPEAKER}|{_ID}|{_BULLET}|{_SQUARE_BRACKETS})"
    + _SEPARATOR
)
_FURTHER_PART = regex.compile(rf"(?:{_BRACKETED_TIME}|{_BARE_RANGE}|{_BARE_TIME}|{_SQUARE_BRACKETS}){_SEPARATOR}")
_FRACTION = regex.compile(r"[.,，;]")


class Label(NamedTuple):
    stop: int  # where the speech starts
    speaker: str | None = None
    start_ms: int | None = None
    end_ms: int | None = None
    is_cue: bool = False  # whether it opens with a time like those of subtitles


def read_label(text: str) -> Label:
    """All that stands before the speech on a line of a transcript, such as `[00:03] 张三：`."""
    found = _FIRST_PART.match(text)
    label = Label(0, is_cue=bool(found and found["cue"]))
    while found:
        fields = found.groupdict()
        label = label._replace(stop=found.end(), speaker=fields.get("speaker") or label.speaker)
        if fields.get("start") and label.start_ms is None:
            label = label._replace(start_ms=to_ms(found["start"]), end_ms=to_ms(found["end"]) if found["end"] else None)
        found = None if label.speaker else _SPEAKER_LABEL.match(text, label.stop)
        found = found or _FURTHER_PART.match(text, label.stop)
    return label


def read_speaker(text: str, start: int, stop: int) -> Label:
    """The name, if any, that opens this stretch of a cue."""
    found = _SPEAKER_LABEL.match(text, start, stop)
    return Label(found.end(), found["speaker"]) if found else Label(start)


def to_ms(time: str) -> int:
    """The last field is a fraction if no colon stands before it, or if it is the fourth.

    >>> to_ms("1:02:03,5"), to_ms("2.25s")
    (3723500, 2250)
    """
    fields = regex.findall(r"\d+", time)
    fraction = fields.pop() if len(fields) > 3 or _FRACTION.search(time) else ""
    seconds = 0
    for field in fields:
        seconds = 60 * seconds + int(field)
    return 1000 * seconds + int(fraction.ljust(3, "0")[:3])
