"""The paper's system at toy size, with real HanLP components trained on a toy treebank."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from harness.commands import Background, json_lines, judou, parse_lines
from harness.speech import cut, interleave, spoken
from harness.treebank import conllu, paragraph
from judou import JudouError, Punctuator, Segment
from judou.evaluation.scores import evaluate
from judou.model.annotator import Annotator
from judou.model.network import Dablstm
from judou.text.labels import HEAD_SIZES, read_labels
from judou.text.single_label import SINGLE_LABELS, fold, unfold
from judou.text.tokens import tokenize
from judou.training.passages import as_words, read_passage
from judou.training.prepare import prepare
from judou.training.recipe import Recipe, read_recipe, revised
from judou.training.treebanks import read_sentences
from judou_stream.cli import main

ROOT = Path(__file__).parents[2]
PAPER = read_recipe(ROOT / "config/paper.toml", Recipe())
SMALL = """
extends = '{paper}'
[network]
blocks = 1
width = 32
token_width = 24
[design]
tag_width = 4
residuals = true
[words]
hanlp = '{hanlp}'
[training]
max_steps = 250
batch_tokens = 400
"""


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "toy.conllu").write_text(conllu(400), "utf-8")
    paths = ["--data", folder / "toy.conllu", "--output", folder / "first"]
    done = judou("train-hanlp", *paths, "--epochs", 5, "--vectors", "", "--device", "cpu", timeout=400)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    (folder / "first").rename(folder / "hanlp")  # it must work wherever it is moved
    (folder / "text.txt").write_text("\n".join(paragraph(n) for n in range(100)), "utf-8")
    (folder / "small.toml").write_text(SMALL.format(paper=ROOT / "config/paper.toml", hanlp=folder / "hanlp"), "utf-8")
    return folder


@pytest.fixture(scope="module")
def annotator(toy):
    return Annotator(str(toy / "hanlp"), "cpu")


@pytest.fixture(scope="module")
def model(toy):
    paths = ["--recipe", toy / "small.toml", "--data", toy / "text.txt", "--output", toy / "out"]
    assert main(["train", *map(str, paths), "--device", "cpu"]) == 0
    return shutil.move(toy / "out", toy / "moved")


@pytest.fixture(scope="module")
def paper(model):
    return Punctuator(model, device="cpu")


def test_the_recipe_builds_the_papers_network():
    network = Dablstm(PAPER.network, PAPER.design)
    assert len(network.blocks) == 7 and network.head.out_features == 13 and network.embed.in_features == 300 + 2 * 50
    assert network.blocks[0].attention.num_heads == 4 and network.blocks[0].back.lstm.hidden_size == 200
    tokens, tags = torch.randn(100, 2, 300), torch.ones(100, 2, 2, dtype=torch.int64)
    assert network(tokens, torch.zeros(100, 2, 0), tags=tags).logits.shape == (100, 2, 13)


def test_the_thirteen_labels_translate_to_the_heads_and_back():
    labels = read_labels(tokenize("他读《诗》和“词”吗？读，好！一、二：三；四。完。\n又"))
    assert "".join(SINGLE_LABELS[n] for n in fold(labels)) == "《》“”？，！、：；。$"
    heads = np.split(unfold(9 * np.eye(13, dtype=np.float32)[fold(labels)]), np.cumsum(HEAD_SIZES)[:-1], -1)
    np.testing.assert_array_equal(np.stack([head.argmax(-1) for head in heads], 1), labels)


def test_a_treebank_with_a_word_out_of_order_is_refused(tmp_path):
    text = conllu(2)
    (tmp_path / "a.conllu").write_text(text.replace("# toy", "1-2\t_\t_\t_\t_\t_\t_\t_\t_\t_"), "utf-8-sig")
    assert len(list(read_sentences(tmp_path))) == 2
    (tmp_path / "a.conllu").write_text(text.replace("\n2\t", "\n2.0\t"), "utf-8")
    with pytest.raises(JudouError, match="not CoNLL-U"):
        list(read_sentences(tmp_path))


def test_hanlp_gives_words_of_whole_tokens_with_their_tags(annotator):
    (words,) = annotator.annotate([tokenize("我們先看一下新版本的API").tokens])
    assert [word.text for word in words] == ["我们", "先", "看", "一下", "新", "版本", "的", "api"]
    assert words[0].tags[0] == "part PRON" and words[0].tags[1].startswith("role ")
    odd = tokenize("👍🏽 a b 12 3.5% 𠮷 ｶ <x> https://a.b/c ㍿ 好").tokens
    assert sum(word.tokens for word in annotator.annotate([odd])[0]) == len(odd)


def test_features_do_not_depend_on_marks_or_on_where_documents_end(annotator):
    documents = [paragraph(n) for n in range(4)]
    marked, bare = (list(as_words(map(read_passage, d), annotator)) for d in (documents, [spoken("".join(documents))]))
    assert marked[0].words == bare[0].words and marked[0].labels[:-1].any() and not bare[0].labels[:-1].any()


@pytest.mark.parametrize("streamed", [False, True])
def test_it_learns_and_runs_whole_or_streamed(paper, streamed):
    assert evaluate(paper, [paragraph(999, 25)], streamed=streamed)["core"].f1 > 85


def test_a_stored_folder_of_format_2_opens(toy, tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/model-2-words", tmp_path / "model")
    shutil.copytree(toy / "hanlp", folder / "hanlp")
    assert evaluate(Punctuator(folder, device="cpu"), [paragraph(999, 25)])["core"].f1 > 85


def test_it_can_be_fine_tuned_and_keeps_its_hanlp(toy, model, tmp_path):
    (tmp_path / "own.txt").write_text("\n".join(paragraph(n).replace("。", "！") for n in range(60)), "utf-8")
    (tmp_path / "own.toml").write_text("[training]\nmax_passes = 0\nmax_steps = 100\nvector_rate = 0.01")
    paths = [
        "--from",
        model,
        "--recipe",
        tmp_path / "own.toml",
        "--data",
        tmp_path / "own.txt",
        "--output",
        tmp_path / "out",
    ]
    assert main(["train", *map(str, paths), "--device", "cpu"]) == 0
    assert "！" in Punctuator(tmp_path / "out", device="cpu").punctuate(spoken(paragraph(999)))
    assert (tmp_path / "out/hanlp/model.pt").exists()


def test_a_word_cut_by_a_segment_is_rejoined(paper):
    text = "你觉得这个方案怎么样？请问这个问题什么时候能解决？好的，我马上帮您查一下。"
    assert paper.punctuate_segments([[Segment(text=character) for character in spoken(text)]]) == [text]


def test_sessions_do_not_affect_each_other(paper):
    streams = [[Segment(session_id=str(n), text=t) for t in cut(spoken(paragraph(n, 4)), n)] for n in range(4)]
    engine = paper.engine()
    together = engine.feed(interleave(streams, 0), 0) + engine.end()
    for n, stream in enumerate(streams):
        assert [s.text for s in together if s.session_id == str(n)] == [s.text for s in paper.sentences([stream])[0]]


def test_the_worker_serves_it(model, tmp_path):
    with Background(tmp_path / "log", "serve", "--embedded", "--model", model, "--device", "cpu") as worker:
        broker = ["--broker", worker.ready().find(r"embedded broker: (\S+)")[1]]
        segments = [
            {"session_id": "s", "text": text, "end": not text}
            for text in ("你们还有别的问", "题吗好的我马", "上帮您查一下", "")
        ]
        assert judou("send", *broker, input=json_lines(segments)).returncode == 0
        sentences = parse_lines(judou("tail", *broker, "--count", 2).stdout)
    assert [sentence["text"] for sentence in sentences] == ["你们还有别的问题吗？", "好的，我马上帮您查一下。"]


def test_features_are_cached_and_vectors_can_come_from_a_file(toy, tmp_path, monkeypatch):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("\ufeff2 24\r\n我们" + " 1" * 24 + "\r\n问题" + " -1" * 24 + "\r\n", "utf-8")
    recipe = revised(read_recipe(toy / "small.toml", Recipe()), words={"vectors": str(vectors)})
    first = prepare(recipe, toy / "text.txt", tmp_path / "prepared")
    np.testing.assert_allclose(first.token_vectors[first.vocabulary.ids(["我们", "问题"])].mean(1), [1, -1], atol=1e-3)
    with pytest.raises(JudouError, match="24 wide"):
        prepare(revised(recipe, network={"token_width": 8}), toy / "text.txt", tmp_path / "other")
    monkeypatch.setitem(sys.modules, "hanlp", None)
    np.testing.assert_array_equal(
        prepare(recipe, toy / "text.txt", tmp_path / "prepared").corpus.tags, first.corpus.tags
    )


def test_a_missing_extra_or_model_is_named(model, monkeypatch):
    with pytest.raises(JudouError, match="neither the name of a HanLP model nor the folder"):
        Annotator("no such thing", "cpu")
    monkeypatch.setitem(sys.modules, "hanlp", None)
    with pytest.raises(JudouError, match=r"pip install '\.\[hanlp\]'"):
        Punctuator(model)


def test_the_default_is_one_of_hanlps_pretrained_models():
    import hanlp

    assert PAPER.words.hanlp == Recipe().words.hanlp and PAPER.words.hanlp in hanlp.pretrained.mtl.ALL


def test_the_experiments_run_and_resume(toy, tmp_path):
    (tmp_path / "text").mkdir()
    for genre in ("news", "literature"):
        shutil.copy(toy / "text.txt", tmp_path / f"text/{genre}-toy.txt")
    paths = ["--text", tmp_path / "text", "--hanlp", toy / "hanlp", "--output", tmp_path / "out", "--device", "cpu"]
    command = [
        sys.executable,
        "-m",
        "experiments",
        *map(str, paths),
        *["--chars", "4000", "--shrink", "25", "--steps", "2", "--batch", "1"],
    ]
    first = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    rows = {
        line.split(" | ")[0][2:]: line.strip("| ").split(" | ")[1:] for line in first.split("\n") if line[:2] == "| "
    }
    assert len(rows) == 20 and float(rows["CRF"][0]) > 80
    crf = tmp_path / "out/news/crf.json"
    stored = json.loads(crf.read_text())
    stored["scores"]["core"][2] = 12.3
    crf.write_text(json.dumps(stored))
    assert "| CRF | 12.3 |" in subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert (tmp_path / "out/paper.png").read_bytes().startswith(b"\x89PNG")
