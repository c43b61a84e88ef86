"""FunASR's WebSocket servers, which send deltas and then perhaps a second pass. They share names, not meanings."""

from functools import cache

import msgspec
import regex

from judou.errors import JudouError
from judou.model.folder import SHIPPED, VOCABULARY, TokenList
from judou.records import Segment
from judou_stream.intake.recognisers import funasr_generate
from judou_stream.intake.recognisers.common import Message, Notes, Number
from judou_stream.intake.recognisers.spelling import without_character_spaces
from judou_stream.intake.recognisers.times import BETWEEN_CLIPS_MS, Pair, after_last_clip, timed

type _Pairs = list[tuple[Number, Number]]
_MAX_GUESS_CHARS = 2000  # far longer than any stretch that the second pass replaces
_UNFINISHED = "@@"  # ends a piece of a word
_FIRST_WORD = regex.compile(r"[A-Za-z0-9']+")
_MAX_WORD_CHARS = 40
_LAST_WORD = regex.compile(rf"(?r)([A-Za-z0-9']+(?:{_UNFINISHED})?) ?")  # matched from the end


class _Result(msgspec.Struct):
    text: str | None = None
    mode: str = ""
    is_final: bool = False
    is_end: bool = False  # the Python server's answer to the end of the audio
    error: str = ""
    timestamp: str | int | _Pairs | None = None  # an integer is the time of day
    spk_name: str = "unknown"

    def __post_init__(self) -> None:
        if self.text is None and not (self.is_end or self.is_final):
            raise ValueError("Object missing required field `text`")


def fits(message: Message) -> bool:
    if "key" in message:
        return funasr_generate.fits(message)
    return _is_servers(message) and not isinstance(message.get("timestamp"), list) and "spk_name" not in message


def fits_online(message: Message) -> bool:
    return _is_servers(message) and "offline" not in str(message.get("mode"))


def fits_python(message: Message) -> bool:
    return _is_servers(message) and not isinstance(message.get("timestamp"), str | int)


def read(message: Message, notes: Notes) -> list[Segment]:
    """The C++ server, the older Python server, or a result of `generate` or of the C++ programs for files."""
    if "key" in message:
        return funasr_generate.read(message, notes)
    result = _result(message)
    stamps = result.timestamp
    pairs = msgspec.json.decode(stamps, type=_Pairs) if stamps and isinstance(stamps, str) else []
    if pairs and result.mode == "offline":  # a whole file, which may follow another
        if pairs[0][0] >= notes.offset_ms - BETWEEN_CLIPS_MS:
            notes.offset_ms = 0
        pairs = after_last_clip(pairs, notes)
    segment = _two_pass(result, pairs, notes)
    segment.end = _ends_stream(result, notes)
    return [segment]


def read_online(message: Message, notes: Notes) -> list[Segment]:
    """One pass: the deltas are all that there will be."""
    result = _result(message)
    segment = _delta(result, notes)
    segment.end = _ends_stream(result, notes)
    return [segment]


def read_python(message: Message, notes: Notes) -> list[Segment]:
    """Two passes. `is_final` ends only a segment, and times count from the segment's start."""
    result = _result(message)
    pairs = after_last_clip(result.timestamp, notes) if isinstance(result.timestamp, list) else []
    segment = _two_pass(result, pairs, notes)
    segment.speaker = None if result.spk_name == "unknown" else result.spk_name
    segment.end = result.is_end
    return [segment]


def _is_servers(message: Message) -> bool:
    return "mode" in message or "wav_name" in message


def _result(message: Message) -> _Result:
    result = msgspec.convert(message, _Result)
    if result.error:
        raise JudouError(f"FunASR reports a failure: {result.error}")
    return result


def _ends_stream(result: _Result, notes: Notes) -> bool:
    """`is_final` ends the C++ server's stream. The Python server sets it at each pause, and once did on every delta."""
    if result.text and result.mode.endswith("online") and (notes.deltas_say_final is None or not result.is_final):
        notes.deltas_say_final = result.is_final
    is_python = notes.deltas_say_final or result.mode == "online"
    return result.is_end or (result.is_final and not (is_python and result.text))


def _two_pass(result: _Result, pairs: list[Pair], notes: Notes) -> Segment:
    """The first pass's deltas add up to a guess, which the second pass replaces."""
    if result.mode.endswith("offline") and not result.is_end:
        notes.guess = notes.last_word = ""
        return timed(without_character_spaces(result.text or ""), pairs)
    delta = _delta(result, notes)
    if result.mode == "online":
        return delta
    text = delta.text or ""
    apart = not delta.continues and _LAST_WORD.match(notes.guess) and _FIRST_WORD.match(text)
    text = f"{notes.guess} {text}" if apart else notes.guess + text
    final = len(text) > _MAX_GUESS_CHARS
    notes.guess = "" if final else text
    return Segment(text=text, final=final)


def _delta(result: _Result, notes: Notes) -> Segment:
    """Deltas are cut by the clock, so one may stop in the middle of a word."""
    text = result.text or ""
    first, last = _FIRST_WORD.match(text), _LAST_WORD.match(text)
    continues = bool(first and notes.last_word and _is_one_word(notes.last_word, first[0]))
    if text:
        is_all_one_word = continues and last is not None and last.start() == 0
        head = notes.last_word.removesuffix(_UNFINISHED) if is_all_one_word else ""
        notes.last_word = (head + last[1])[-_MAX_WORD_CHARS:] if last else ""
    return Segment(text=without_character_spaces(text.replace(_UNFINISHED, "")), continues=continues)


def _is_one_word(head: str, tail: str) -> bool:
    """The servers put no space between two deltas' words, so two known words are taken to be two."""
    if head.endswith(_UNFINISHED):
        return True
    head, tail, known = head.lower(), tail.lower(), _known_words()
    return head + tail in known or head not in known or tail not in known


@cache
def _known_words() -> frozenset[str]:
    tokens = msgspec.json.decode((SHIPPED / VOCABULARY).read_bytes(), type=TokenList).tokens
    longer = (token for token in tokens if len(token) > 1 and token.isascii() and not token.isdigit())
    return frozenset([*longer, "a", "i"])
