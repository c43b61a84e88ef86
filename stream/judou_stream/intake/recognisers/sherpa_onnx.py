"""sherpa-onnx's streaming and offline results. Both give only a start for each token."""

import codecs
from typing import Any

import msgspec
import regex

from judou.records import Segment
from judou.text.quantities import NUMERALS
from judou_stream.intake.recognisers.common import Message, Notes, Number
from judou_stream.intake.recognisers.repeats import is_revision
from judou_stream.intake.recognisers.spelling import without_character_spaces, without_word_spaces
from judou_stream.intake.recognisers.times import (
    BETWEEN_CLIPS_MS,
    Pair,
    after_last_clip,
    ms,
    pairs_from_starts,
    timed,
)

_BYTE_PIECE = regex.compile(r"<0x([0-9A-Fa-f]{2})>")
_LAST_WORD = regex.compile(r"(?r)[ ▁][A-Za-z']+")  # matched from the end, in a model whose pieces mark a word's start
_INNER_PIECE = regex.compile(r"[A-Za-z']")
_LAST_NUMBER = regex.compile(rf"(?r)[{NUMERALS}\d](?:[{NUMERALS}\d.%点]|分之?)*")  # matched from the end
_IN_WORD_MS = 1000  # the most between two pieces of a word
_MOST_SHRUNK_CHARS = 10  # by a revision, such as one that writes a long number in digits
_REVISED_START_MS = 300  # the furthest that a revision is taken to move the first token


class _Result(msgspec.Struct):
    text: str
    tokens: list[str] | None = None  # the Python server sends none
    timestamps: list[Number] | str = []  # a string of JSON in older releases
    segment: int = 0
    start_time: Number = 0.0
    is_final: bool = False
    is_eof: bool = False
    lm_probs: list[Any] | None = None  # only a beam search gives these two, for a language model or hot words
    context_scores: list[Any] | None = None

    def stamps(self, offset_ms: int = 0) -> tuple[list[str], list[Pair]]:
        """The tokens and their times. A character that came as several bytes starts with the first of them."""
        times = self.timestamps
        if isinstance(times, str):
            times = msgspec.json.decode(times or "[]", type=list[Number])
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        names: list[str] = []
        starts: list[int] = []
        for token, time in zip(self.tokens or (), times, strict=False):
            if len(starts) == len(names):
                starts.append(offset_ms + ms(self.start_time + time))
            byte = _BYTE_PIECE.fullmatch(token)
            if name := decoder.decode(bytes.fromhex(byte[1])) if byte else token:
                names.append(name)
        return names, pairs_from_starts(starts, names)


def fits_online(message: Message) -> bool:
    return "text" in message and ("segment" in message or {"tokens", "is_final"} <= message.keys())


def fits_offline(message: Message) -> bool:
    return {"tokens", "timestamps"} <= message.keys() and not fits_online(message)


def read_online(message: Message, notes: Notes) -> list[Segment]:
    """Only the C++ server sets `is_final`. Elsewhere a partial is final once the next utterance has begun."""
    result = msgspec.convert(message, _Result)
    utterance, finished = (result.segment, ms(result.start_time)), []
    standing, has_moved_on = notes.standing, utterance != notes.utterance
    has_new_clock = utterance[1] < notes.utterance[1]
    if standing and (has_moved_on or _is_another_file(result, standing, notes)):
        finished.append(_finish(standing, notes))
        has_new_clock |= utterance[1] == notes.utterance[1]
    elif has_moved_on:
        notes.published = ""
    if has_new_clock and notes.heard_ms:
        notes.offset_ms, notes.in_word = notes.heard_ms + BETWEEN_CLIPS_MS, False
    notes.utterance = utterance
    notes.sends_finals |= result.is_final
    notes.revises |= bool(result.lm_probs or result.context_scores)
    segment = _streamed(result, notes)
    return [*finished, _finish(segment, notes) if result.is_final else segment]


def read_offline(message: Message, notes: Notes) -> list[Segment]:
    result = msgspec.convert(message, _Result)
    names, pairs = result.stamps()
    return [timed(without_character_spaces(result.text), after_last_clip(pairs, notes), names)]


def _streamed(result: _Result, notes: Notes) -> Segment:
    names, pairs = result.stamps(notes.offset_ms)
    segment = timed(without_word_spaces(result.text.replace("▁", " ")), pairs, names)
    segment.final, segment.end = False, result.is_eof
    if notes.in_word and pairs and pairs[0][0] - notes.heard_ms < _IN_WORD_MS:
        segment.continues = _INNER_PIECE.match(names[0]) is not None
    return segment


def _finish(segment: Segment, notes: Notes) -> Segment:
    """An utterance that runs to the recogniser's limit of time is cut wherever it has got to."""
    notes.heard_ms = segment.end_ms or notes.heard_ms
    notes.in_word = _LAST_WORD.match("".join(word.text for word in segment.words or ())) is not None
    return msgspec.structs.replace(segment, final=True)


def _is_another_file(result: _Result, standing: Segment, notes: Notes) -> bool:
    """The command line gives every file `segment` 0, so only the content tells the next file from a revision."""
    if result.is_final or notes.sends_finals or notes.utterance != (0, 0):
        return False
    if result.tokens is None:  # the Python server, where a new connection starts with little or no text
        return not result.text or len(standing.text or "") > len(result.text) + _MOST_SHRUNK_CHARS
    segment = _streamed(result, notes)
    moved_ms = abs((segment.start_ms or 0) - (standing.start_ms or 0))
    if moved_ms > _REVISED_START_MS:
        return True
    said, saying = standing.text or "", segment.text or ""
    if standing.words and segment.words:  # tokens stay as they were said, however the text spells a number
        earlier, later = ([word.text for word in each] for each in (standing.words, segment.words))
        return not (is_revision("".join(earlier), "".join(later)) or (not moved_ms and _revises_few(earlier, later)))
    return not (is_revision(said, saying) or _respells_last_number(said, saying))


def _revises_few(earlier: list[str], later: list[str]) -> bool:
    """For one or two tokens, which are too few to compare as text, and start when the later ones do."""
    if len(earlier) == 2:
        return earlier[0] == later[0] or (earlier[1:] == later[1:2] and len(later) > 2)
    return len(earlier) == 1


def _respells_last_number(said: str, saying: str) -> bool:
    """A recogniser that writes digits spells a number anew as it grows: 一百, then 120, then 123."""
    number = _LAST_NUMBER.match(said)
    if not number or not saying.startswith(said[: number.start()]):
        return False
    old, new = number[0][0], saying[number.start() :][:1]
    return new.isdigit() and (old == new or not old.isdigit())
