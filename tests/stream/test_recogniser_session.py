import json
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest

from harness.recognisers import MESSAGES
from harness.scripted import scripted, texts
from judou import JudouError
from judou_stream import RecogniserSession

Word = namedtuple("Word", "start end word")


@dataclass
class WhisperSegment:
    start: float
    end: float
    text: str
    words: list


class SherpaResult:
    """Like a class written in C++: it has properties and methods, and no `__dict__`."""

    __slots__ = ()
    text = property(lambda self: "他们来吗")
    tokens = property(lambda self: [*"他们来吗"])
    timestamps = property(lambda self: np.array([1.0, 1.2, 1.4, 1.7], np.float32))

    def as_json_string(self):
        raise AssertionError


@pytest.mark.parametrize("form", [dict, json.dumps])
@pytest.mark.parametrize("name", MESSAGES)
def test_messages_go_in_as_dicts_or_as_json(name, form):
    session = RecogniserSession(scripted(), name, "call")
    (sentence,) = [found for message in MESSAGES[name] for found in session.feed(form(message))] + session.end()
    assert (sentence.session_id, sentence.text) == ("call", "他们明天用app来吗？")


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("whisper", (WhisperSegment(0, 3, "他们来吗", [Word(np.float64(1), np.float32(2), "他们来吗")]) for _ in [0])),
        ("whisper", {"text": "他们来吗", "chunks": [{"timestamp": (1.0, 2.0), "text": "他们来吗"}]}),
        ("sherpa-onnx-offline", SherpaResult()),
    ],
)
def test_a_librarys_own_objects_go_in(name, result):
    session = RecogniserSession(scripted(), name)
    (sentence,) = session.feed(result) + session.end()
    assert (sentence.text, sentence.start_ms, sentence.end_ms) == ("他们来吗？", 1000, 2000)


def test_ticks_let_it_expire_and_the_end_forgets():
    session = RecogniserSession(scripted(session_idle_ms=10), "funasr-realtime")
    snapshot = {"sentences": [{"text": "他们来吗"}]}
    assert texts(session.feed(snapshot, now_ms=0) + session.tick(10)) == ["他们来吗？"]
    assert session.feed(snapshot, now_ms=20) + session.end(20) == []
    assert texts(session.feed(snapshot, now_ms=30) + session.end(30)) == ["他们来吗？"]


@pytest.mark.parametrize(
    ("name", "result", "cause"),
    [
        ("kaldi", {}, "choose from alibaba"),
        ("vosk", MESSAGES["wenet"], "--format wenet"),
        ("vosk", "他们来吗", "plain text.*punctuator.session"),
        ("vosk", '{"text": ', "JSON is malformed"),
        ("vosk", object(), "not a message"),
    ],
)
def test_a_mistake_is_named(name, result, cause):
    with pytest.raises(JudouError, match=cause):
        RecogniserSession(scripted(), name).feed(result)
