"""A recogniser's results in Python, straight into a live session."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from judou.errors import JudouError
from judou.punctuator import Punctuator
from judou.records import Output
from judou_stream.intake.formats import FormatName
from judou_stream.intake.memory import Memory
from judou_stream.intake.translator import Translator, parse_json


class RecogniserSession:
    """One stream of speech, heard as its recogniser reports it. Each call returns what it decided, often nothing.

    >>> session = RecogniserSession(Punctuator(), "vosk")
    >>> sentences = session.feed({"partial": "他们 准备"}) + session.feed('{"text": "他们 准备 搬家"}') + session.end()
    >>> [sentence.text for sentence in sentences]
    ['他们准备搬家。']
    """

    def __init__(
        self, punctuator: Punctuator, format: FormatName, session_id: str = "", *, keep_end_marks: bool = False
    ) -> None:
        self._id = session_id
        self._memory = Memory()
        self._translator = Translator(format, keep_end_marks, self._memory)
        self._engine = punctuator.engine()
        self._engine.table.on_expiry = self._memory.note_published

    def feed(self, result: object, *, now_ms: int | None = None) -> list[Output]:
        """Hear a result: a dict, its JSON, the library's own object, or a list or generator of those."""
        if isinstance(result, str) and not result.lstrip().startswith(("{", "[")):
            raise JudouError("this is plain text, not a recogniser's result: feed it to `punctuator.session()`")
        try:
            found = parse_json(result) if isinstance(result, str | bytes) else _as_json(result)
        except RecursionError as error:
            raise JudouError(f"a {type(result).__name__} is not a recogniser's result") from error
        messages = found if isinstance(found, list) else [found]
        messages = [parse_json(message) if isinstance(message, str) else message for message in messages]
        self._translator.check(messages)
        return self._engine.feed(self._translator.segments(messages, self._id), now_ms)

    def tick(self, now_ms: int | None = None) -> list[Output]:
        """Call this now and then while nothing is heard, so that quiet can close the sentence."""
        return self._engine.feed((), now_ms)

    def end(self, now_ms: int | None = None) -> list[Output]:
        """Publish the rest. A later result starts a new session."""
        outputs = self._engine.end(now_ms)
        self._memory.forget(self._id)
        return outputs


def _as_json(value: Any) -> Any:
    """The value as JSON would hold it. An object's public attributes are its fields."""
    if hasattr(type(value), "tolist"):  # from NumPy or torch
        value = value.tolist()
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        fields = dict(value.items())
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        fields = dict(zip(value._fields, value, strict=True))
    elif getattr(value, "__dict__", None):
        fields = vars(value)
    elif isinstance(value, Iterable):
        return [_as_json(item) for item in value]
    else:  # a class written in C++, or one with slots
        fields = {name: getattr(value, name, None) for name in dir(value) if not name.startswith("_")}
    return {name: _as_json(item) for name, item in fields.items() if not callable(item)}
