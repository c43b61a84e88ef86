import doctest
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import judou.punctuator
import judou.text.tokens
from harness.speech import SENTENCES, paragraph, spoken
from judou import JudouError, Punctuator
from judou.evaluation.scores import evaluate, read_document, score
from judou.model.folder import GRAPH, SHIPPED, TABLES


def test_the_int8_model_fits_in_25_mb():
    assert sum((SHIPPED / name).stat().st_size for name in (GRAPH, TABLES)) <= 25_000_000


@pytest.mark.parametrize("streamed", [False, True])
def test_it_punctuates_plain_speech_well(punctuator, streamed):
    assert evaluate(punctuator, [paragraph(n, 20) for n in range(10)], streamed=streamed)["core"].f1 > 60


def test_traditional_characters_get_the_same_marks(punctuator):
    mixed, simplified = "這間教室有点冷請問誰能把门關上", "这间教室有点冷请问谁能把门关上"
    assert punctuator.punctuate(mixed).translate(str.maketrans(mixed, simplified)) == punctuator.punctuate(simplified)


def test_full_width_digits_get_the_same_marks(punctuator):
    text, widen = spoken("".join(SENTENCES)), str.maketrans("0123456789", "０１２３４５６７８９")
    assert punctuator.punctuate(text.translate(widen)) == punctuator.punctuate(text).translate(widen)


def test_english_phrases_keep_their_spelling_and_get_marks(punctuator):
    result = punctuator.punctuate("Sorry我刚才没听清Can you say that again")
    assert result in ["Sorry，我刚才没听清。Can you say that again?", "Sorry，我刚才没听清，Can you say that again？"]


@pytest.mark.parametrize(
    ("text", "closes"),
    [
        *((text, True) for text in ("转人工", "我要投诉", "不是", "幺三八零零幺三八零零零")),
        ("我要", False),
        ("我的订单号是", False),
        *((text, False) for text in ("我想问一下呃", "我的订单号是嗯", "我要嗯嗯")),
        *((text, True) for text in ("嗯", "嗯嗯", "好的嗯")),
    ],
)
def test_two_seconds_of_quiet_close_a_callers_short_turn_but_not_a_broken_one(punctuator, text, closes):
    session = punctuator.session()
    for start in range(0, len(text), 3):
        assert not session.feed(text[start : start + 3], now_ms=0)
    assert bool(session.tick(2000)) == closes


def test_numbers_stay_whole(punctuator):
    result = punctuator.punctuate("版本v3.2明早09:15上线覆盖12,500台设备占比7.25%")
    assert all(number in result for number in ("v3.2", "09:15", "12,500", "7.25%"))


def test_a_long_text_is_as_good_at_its_end_as_at_its_start(punctuator):
    passage = "".join(SENTENCES)
    repeats = punctuator.punctuate(spoken(passage) * 70).replace("大家，好", "大家好").split("大家好")[1:]
    assert len(spoken(passage)) * 70 > 20_000
    reference = [read_document(passage.removeprefix("大家好"))] * 10
    start, end = (score(reference, list(map(read_document, part)))["core"].f1 for part in (repeats[:10], repeats[-10:]))
    assert end > start - 3


def test_text_longer_than_a_segment_is_not_cut_inside_a_word(punctuator):
    assert "internationalisation" in punctuator.punctuate("好" * 49_990 + "internationalisation好")


def test_text_that_names_a_file_is_only_text(punctuator):
    assert spoken(punctuator.punctuate(__file__)) == spoken(__file__)


def test_threads_can_share_a_punctuator(punctuator):
    documents = [spoken(paragraph(n)) for n in range(16)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(punctuator.punctuate, documents)) == punctuator.punctuate_many(documents)


@pytest.mark.parametrize("module", [judou.punctuator, judou.text.tokens])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_a_missing_cut_or_newer_model_is_named(tmp_path):
    with pytest.raises(JudouError, match=r"there is no model .*none: .*accurate"):
        Punctuator(tmp_path / "none")
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / GRAPH).write_bytes(b"cut short")
    with pytest.raises(JudouError, match="not a whole model folder"):
        Punctuator(folder, device="cpu")
    (folder / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(JudouError, match="format 99"):
        Punctuator(folder)


def test_an_unknown_option_is_named():
    with pytest.raises(JudouError, match="look_ahead"):
        Punctuator(look_ahead=3)


def test_onnx_runtime_keeps_no_telemetry_and_a_forked_child_exits(tmp_path):
    program = """
import os, sys
from judou import Punctuator
punctuator = Punctuator(device="cpu")
if not os.fork():
    sys.exit(punctuator.punctuate("你好吗") != "你好吗？")
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    env = {name: value for name, value in os.environ.items() if name not in ("CI", "ORT_DISABLE_TELEMETRY")}
    env |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=env, check=True, timeout=60)
    assert not list(tmp_path.iterdir())  # where it would keep a device's id and its events


def test_a_model_may_be_none_a_path_or_under_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(SHIPPED.parent))
    for model in (None, SHIPPED, f"~/{SHIPPED.name}"):
        assert Punctuator(model, bert=tmp_path, device="cpu").punctuate("你好吗") == "你好吗？"
