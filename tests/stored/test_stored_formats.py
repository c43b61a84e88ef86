"""What users have stored must open in every later release. Never regenerate the files beside this one.

tests/training/test_paper.py opens model-2-words, which needs a HanLP model.
"""

import json
from pathlib import Path

import pytest

from harness.scripted import scripted
from judou import Punctuator, Segment
from judou_stream.intake.recognisers.common import Notes
from judou_stream.kafka import state

HERE = Path(__file__).parent


def read_state(name):
    records = json.loads((HERE / name).read_text())
    return state.parse({key.encode(): bytes.fromhex(value) for key, value in records.items()})


def engine_with(stored):
    engine = scripted().engine()
    for session_id, (session, _) in stored.sessions.items():
        engine.table.restore(session_id, session, 0)
    return engine


def test_state_of_format_1():
    stored = read_state("state-1.json")
    assert stored.checkpoint == state.Checkpoint("asr.segments", partitions=4, next_offset=17, next_epoch=2)
    notes = {session_id: notes for session_id, (_, notes) in stored.sessions.items()}
    assert notes == {"call": Notes(guess="one", taken=3, offset_ms=900), "done": None}
    engine = engine_with(stored)
    assert engine.feed([Segment(session_id="done", text="好", seq=1, end=True)], 0) == []  # a retry
    (sentence,) = engine.end(0)
    assert (sentence.seq, sentence.text) == (1, "你呢，看《红楼梦》，用iPhone。")
    assert (sentence.speaker, sentence.meta, sentence.start_ms, sentence.end_ms) == ("A", {"n": 1}, 600, 2600)


def test_state_of_format_2():
    stored = read_state("state-2.json")
    assert stored.checkpoint == state.Checkpoint("asr.segments", 1, 2, 3, behind={"long": 2}, read_to=6)
    engine = engine_with(stored)
    assert engine.feed([Segment(session_id="done", text="好", seq=1, end=True)], 0) == []  # a retry
    sentences = {sentence.session_id: sentence for sentence in engine.end(0)}
    assert (sentences["long"].seq, sentences["long"].text) == (0, "我们。")
    call = sentences["call"]
    assert (call.seq, call.text) == (1, "我们看《红楼梦》用iPhone。")
    assert (call.speaker, call.meta, call.start_ms) == ("A", {"n": 1}, 600)


@pytest.mark.parametrize("precision", ["fast", "fp32"])
def test_a_model_folder_of_format_1(precision):
    punctuator = Punctuator(HERE / "model-1", device="cpu", precision=precision)
    assert (
        punctuator.punctuate("好的我马上帮您查一下你们还有别的问题吗") == "好的，我马上帮您查一下。你们还有别的问题吗？"
    )


@pytest.mark.parametrize("precision", ["fast", "fp32"])
def test_a_teacher_of_format_2(precision):
    punctuator = Punctuator(HERE / "model-2-teacher", device="cpu", precision=precision)
    assert punctuator.punctuate("好的我马上帮您查一下你们还有别的问题吗").startswith("好的，我马上帮您查一下。你们")


@pytest.mark.parametrize("precision", ["fast", "fp32"])
@pytest.mark.parametrize("name", ["model-3", "model-4"])
def test_a_reviewed_model_of_format_3_or_4(name, precision, tmp_path, monkeypatch):
    """Its DABLSTM is model-1, and only its adapter was taught the ！. That of format 4 has an exit."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    punctuator = Punctuator(HERE / name, bert=str(HERE / "model-3-bert"), device="cpu", precision=precision)
    assert punctuator.punctuate("好的我马上帮您查一下你们还有别的问题吗").startswith("好的，我马上帮您查一下！你们")
