"""A recogniser's messages to segments: its adapter, and then the steps that all recognisers share."""

import json
from typing import Any

import msgspec

from judou.errors import JudouError
from judou.records import Segment
from judou_stream.intake.guess import hint
from judou_stream.intake.memory import Memory
from judou_stream.intake.recognisers import ADAPTERS, spelling
from judou_stream.intake.recognisers.common import Message, Notes, StreamFailedError
from judou_stream.intake.recognisers.cutting import after_letters, cut, letters
from judou_stream.intake.recognisers.growing import split_off_settled
from judou_stream.intake.recognisers.numbers import keep_numbers_apart
from judou_stream.intake.recognisers.repeats import published_letters
from judou_stream.intake.wire import DECODING_ERRORS, refusal

_PIECE_CHARS = 10_000  # a longer final text is cut, so that each piece fits a record with its words
_MOST_REMEMBERED_WORDS = 2000
_DROPPED_LETTERS = 3  # that a final may leave off the end of its partial
_CLOSING_FIELDS = ("flush", "end")

_decode_json = json.JSONDecoder(parse_constant=lambda _: None).decode
_decode_segments = msgspec.msgpack.Decoder(list[Segment]).decode


def parse_json(value: bytes | str) -> Any:
    """Recognisers written in Python put NaN where they have no number."""
    try:
        return _decode_json(value if isinstance(value, str) else value.decode())
    except json.JSONDecodeError as error:
        raise JudouError(f"JSON is malformed: {error.msg} (character {error.pos + 1})") from error
    except DECODING_ERRORS as error:
        raise refusal(error) from error


class Translator:
    def __init__(self, name: str, keep_end_marks: bool, memory: Memory) -> None:
        if name not in ADAPTERS:
            raise JudouError(f"there is no recogniser's format `{name}`: choose from {', '.join(ADAPTERS)}")
        self._name, self._adapter = name, ADAPTERS[name]
        self._keep_end_marks, self._memory = keep_end_marks, memory

    def check(self, messages: list[Any]) -> None:
        for message in messages:
            if not (isinstance(message, dict) and self._fits(message)):
                raise JudouError(f"this is not a message of the format {self._name}{hint(message)}")

    def segments(self, messages: list[Any], session_id: str) -> list[Segment]:
        """One session's next messages, which have passed `check`. If one is refused, none of them is heard."""
        before = self._memory.get(session_id) or Notes()
        notes, found = (Notes(), [Segment(end=True)]) if before.failed else (msgspec.structs.replace(before), [])
        try:
            for message in messages:
                read = self._read(message, notes)
                for segment, after in zip(read, [*read[1:], None], strict=False):
                    given = segment.text or ""
                    self._respell(segment, goes_on=after is not None and after.continues)
                    for part in self._new_parts(segment, notes):
                        found += _in_pieces(keep_numbers_apart(part, given, notes))
                    if segment.end:
                        notes = Notes()
            segments = _decode_segments(msgspec.msgpack.encode(found))  # applies the limits
            msgspec.msgpack.encode(notes)  # they must be fit to store
        except StreamFailedError as error:
            self._memory.put(session_id, Notes(failed=True))
            raise refusal(error) from error
        except JudouError as error:
            raise refusal(error) from error
        except DECODING_ERRORS as error:
            raise refusal(error, f"as a message of the format {self._name}: ") from error
        for segment in segments:
            segment.session_id = session_id
        self._memory.put(session_id, notes)
        return segments

    def _fits(self, message: Message) -> bool:
        own, _ = _split(message)
        return own is None or self._adapter.fits(own)

    def _read(self, message: Message, notes: Notes) -> list[Segment]:
        own, closing = _split(message)
        read = [] if own is None else self._adapter.read(own, notes)
        return [*read, msgspec.convert(closing, Segment)] if closing else read

    def _new_parts(self, segment: Segment, notes: Notes) -> list[Segment]:
        earlier, rest = notes.standing, _unpublished_part(segment, notes)
        if earlier and self._adapter.may_only_grow:
            return split_off_settled(earlier.text or "", segment.text or "", rest, notes)
        return [rest]

    def _respell(self, segment: Segment, *, goes_on: bool) -> None:
        """Where a segment `goes_on` in the next, its end is no pause, and its marks stay."""
        given = segment.text or ""
        text = spelling.with_wide_marks(spelling.without_lopsided_spaces(spelling.plain(given)))
        text = spelling.with_marks_after_emoji(text)
        if not (self._keep_end_marks or goes_on):
            text = spelling.without_end_marks(text)
        segment.text = " " + text if segment.continues and given[:1].isspace() else text
        segment.words = [word for word in segment.words or () if not spelling.is_tag(word.text)] or None


def _split(message: Message) -> tuple[Message | None, dict[str, bool]]:
    """The recogniser's own message, if there is one, and any `flush` or `end` that was added for judou.

    Few recognisers can say that a turn or a stream is over. Whisper has an `end` of its own, which is a time.
    """
    closing = {name: True for name in _CLOSING_FIELDS if message.get(name) is True}
    if not closing:
        return message, closing
    own = {name: value for name, value in message.items() if name not in closing}
    return None if own.keys() <= {"session_id"} else own, closing


def _unpublished_part(segment: Segment, notes: Notes) -> Segment:
    """A flush, an expiry or its own growth makes some of a partial final. That much is not said twice."""
    text, published = segment.text or "", notes.published
    if segment.flush:
        notes.publish_standing()
    elif segment.final:
        notes.standing, notes.published = None, ""
    elif text:
        is_small = len(segment.words or ()) <= _MOST_REMEMBERED_WORDS
        notes.standing = segment if is_small else msgspec.structs.replace(segment, words=None)
    else:
        notes.standing, notes.published = None, ""
    if not (published and text):
        return segment
    said, saying = letters(published), letters(text)
    if not said.startswith(saying):
        return after_letters(segment, published_letters(published, text))
    to_come = said[len(saying) :]
    if segment.final and not segment.flush and saying and len(to_come) > _DROPPED_LETTERS:
        notes.published = to_come  # a recogniser may make several finals of one partial
    return after_letters(segment, len(text))


def _in_pieces(segment: Segment) -> list[Segment]:
    length = len(segment.text or "")
    if length <= _PIECE_CHARS or not segment.final:
        return [segment]
    return cut(segment, range(_PIECE_CHARS, length, _PIECE_CHARS))
