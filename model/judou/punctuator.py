"""The Python interface: whole texts, one live session, or many."""

import time
import weakref
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from os import PathLike, fspath
from typing import Any, Unpack, overload

import msgspec
import numpy as np

from judou.engine.requests import Job
from judou.engine.session import Session
from judou.engine.state import SessionState
from judou.engine.stepper import Stepper
from judou.engine.table import SessionTable, advance
from judou.engine.transcript import Transcript
from judou.errors import JudouError
from judou.model.backends.base import Backend, Reviewer
from judou.model.loading import Model, open_model
from judou.options import Options, OptionValues, read_setting
from judou.records import MAX_TEXT_CHARS, Output, Segment, SegmentFields, Sentence, Word
from judou.text.render import join_sentences


class Punctuator:
    """A loaded model. Threads may share one.

    >>> Punctuator().punctuate("你好请问有什么可以帮您的吗")
    '你好，请问有什么可以帮您的吗？'

    The keyword arguments are the fields of `Options`. `backend` and `reviewer` are opened ones, to use in place of
    `model`.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        backend: Backend | None = None,
        reviewer: Reviewer | None = None,
        **options: Unpack[OptionValues],
    ) -> None:
        self.options = _read_options({"model": model or "", **options})
        self.stepper = Stepper(Model(backend, reviewer) if backend else open_model(self.options), self.options)

    @overload
    def punctuate(self, text: str) -> str: ...

    @overload
    def punctuate(self, text: list[str]) -> list[str]: ...

    def punctuate(self, text: str | list[str]) -> str | list[str]:
        """Punctuate a whole text, or each of a list of them. Each line is a document, and stays a line."""
        if isinstance(text, str):
            return self.punctuate([text])[0]
        texts = [each.split("\n") for each in _checked_texts(text)]
        done = iter(self.punctuate_many(chain.from_iterable(texts)))
        return ["\n".join(islice(done, len(lines))) for lines in texts]

    def punctuate_many(self, documents: Iterable[str]) -> list[str]:
        """Punctuate documents of any length. They are batched, which is faster than one call for each."""
        if isinstance(documents, str):
            raise JudouError("punctuate_many takes several texts: for one, call punctuate")
        return self.punctuate_segments([as_segments(text) for text in _checked_texts(documents)])

    def punctuate_segments(self, documents: Sequence[Sequence[Segment]]) -> list[str]:
        """Punctuate documents that are cut into segments, exactly as live sessions would be."""
        return [join_sentences([sentence.text for sentence in group]) for group in self.sentences(documents)]

    def sentences(self, documents: Sequence[Sequence[Segment]]) -> list[list[Sentence]]:
        """The sentences of each document. A document is one session, whatever ids its segments have."""
        outputs: list[list[Output]] = [[] for _ in documents]
        self.stepper.run(self.whole_session(segments, out) for segments, out in zip(documents, outputs, strict=True))
        return [[output for output in out if isinstance(output, Sentence)] for out in outputs]

    def whole_session(self, segments: Sequence[Segment], out: list[Output]) -> Job:
        """One document as a job for `stepper`, which appends its records to `out`."""
        session = Session("", SessionState(0, Transcript(whole=True)), self.stepper)
        for segment in segments:
            yield from session.hear(segment, out)
        if not session.state.ended:
            yield from session.expire(out)

    def session(self, session_id: str = "") -> LiveSession:
        return LiveSession(self.engine(), session_id)

    def engine(self) -> Engine:
        return Engine(self.stepper)


class Engine:
    """Any number of live sessions, batched together. Use it from one thread at a time.

    `now_ms` is the time by any steady clock, and by default the system's.
    """

    def __init__(self, stepper: Stepper) -> None:
        self.table = SessionTable(stepper)
        weakref.finalize(self, self.table.release)  # a caller may walk away without `end`

    def feed(self, segments: Iterable[Segment] = (), now_ms: int | None = None) -> list[Output]:
        """Hear segments, and return what is decided. With none, it only lets quiet close sentences.

        If any segment has a bad field, none of them is heard.
        """
        return self._hear(map(_checked_segment, segments), now_ms)

    def _hear(self, checked: Iterable[Segment], now_ms: int | None) -> list[Output]:
        now_ms = _now_ms() if now_ms is None else now_ms
        self.table.queue(list(checked), now_ms)
        advance({self.table: now_ms})
        return self.table.take_output()

    def end(self, now_ms: int | None = None) -> list[Output]:
        """End every session."""
        self.table.end_all(_now_ms() if now_ms is None else now_ms)
        return self.table.take_output()


class LiveSession:
    """One stream of speech. Each call returns what it decided, often nothing.

    >>> session = Punctuator().session()
    >>> sentences = session.feed("他们准备把仓库") + session.feed("搬到城东") + session.end()
    >>> [sentence.text for sentence in sentences]
    ['他们准备把仓库搬到城东。']
    """

    def __init__(self, engine: Engine, session_id: str) -> None:
        self._engine = engine
        self._id = session_id

    def feed(self, text: str = "", *, now_ms: int | None = None, **fields: Unpack[SegmentFields]) -> list[Output]:
        """Hear a segment. The keyword arguments are its other fields, such as `final` or `speaker`."""
        if unknown := fields.keys() - set(Segment.__struct_fields__):
            raise JudouError(f"a segment has no field `{min(unknown)}`")
        return self._engine._hear([_read_segment({**fields, "session_id": self._id, "text": text})], now_ms)

    def tick(self, now_ms: int | None = None) -> list[Output]:
        """Call this now and then while nothing is heard, so that quiet can close the sentence."""
        return self._engine.feed((), now_ms)

    def end(self, now_ms: int | None = None) -> list[Output]:
        return self._engine.end(now_ms)


def as_segments(text: str) -> list[Segment]:
    """A whole document of any length, as one session's segments."""
    starts = range(0, len(text), MAX_TEXT_CHARS)
    return [
        Segment(text=text[start : start + MAX_TEXT_CHARS], continues=True, end=start == starts[-1]) for start in starts
    ]


def _read_options(given: dict[str, object]) -> Options:
    hints = {field.name: field.type for field in msgspec.structs.fields(Options)}
    values = {}
    for name, value in given.items():
        if name not in hints:
            raise JudouError(f"there is no option `{name}`")
        plain = fspath(value) if isinstance(value, PathLike) else value
        values[name] = read_setting(plain, hints[name], name, strict=True)
    return _checked(values, Options)


def _checked_texts(texts: Iterable[str]) -> list[str]:
    listed: list[Any] = (
        list(texts) if isinstance(texts, Iterable) and not isinstance(texts, bytes | Mapping) else [texts]
    )
    for text in listed:
        if not isinstance(text, str):
            raise JudouError(f"a text must be a str, not {type(text).__name__}")
    return listed


def _now_ms() -> int:
    return time.monotonic_ns() // 1_000_000


def _checked_segment(segment: Segment) -> Segment:
    """A segment's constructor checks no types, and a wrong one would stop a step that other sessions share."""
    if not isinstance(segment, Segment):
        raise JudouError(f"expected a Segment, got {type(segment).__name__}")
    return _read_segment(msgspec.structs.asdict(segment))


def _read_segment(fields: dict[str, Any]) -> Segment:
    if isinstance(words := fields.get("words"), list | tuple):
        fields["words"] = [_with_plain_times(msgspec.structs.asdict(w) if isinstance(w, Word) else w) for w in words]
    return _checked(_with_plain_times(fields), Segment)


def _with_plain_times(fields: Any) -> Any:
    """Recognisers in Python give their times as NumPy's numbers."""
    if not isinstance(fields, dict):
        return fields
    for name in ("start_ms", "end_ms"):
        if isinstance(time_ms := fields.get(name), np.number):
            fields = {**fields, name: time_ms.item()}
    return fields


def _checked[T](value: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise JudouError(str(error)) from error
