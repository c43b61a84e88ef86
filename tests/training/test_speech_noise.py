"""What makes written text look like a recogniser's: homophones, stumbles, silences and n-grams that come and go."""

from pathlib import Path
from shutil import copy

import numpy as np
import pytest
from pypinyin import lazy_pinyin

from harness.speech import paragraph
from judou.model.folder import GRAPH, open_folder
from judou.model.vocabulary import SILENCE
from judou.text.labels import COMMA, SENTENCE_ENDS
from judou.training.batches import Batches
from judou.training.noise import Noise
from judou.training.prepare import prepare
from judou.training.recipe import Recipe, read_recipe, revised
from judou.training.silences import Silences, silence_odds
from judou_stream.cli import main

WITHOUT_SILENCE = Path(__file__).parents[1] / "stored/model-1"
TEXT = "\n".join(paragraph(n) for n in range(40))
SMALL = revised(Recipe(), network={"token_width": 8, "ngram_width": 4}, data={"min_count": 1, "spelled_numbers": 0})


@pytest.fixture
def prepared_from(tmp_path):
    def prepared(recipe=SMALL, base=None, **files):
        (tmp_path / "data").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / f"data/{name}.txt").write_text(text, "utf-8")
        return prepare(recipe, tmp_path / "data", tmp_path / "prepared.safetensors", base)

    return prepared


def spelled(prepared, ids):
    return [prepared.vocabulary.tokens[index] for index in ids]


def test_misheard_characters_sound_the_same(prepared_from):
    prepared = prepared_from(a=TEXT)
    clean = prepared.corpus.ids[:4000].astype(np.int64).reshape(-1, 20)
    heard = clean.copy()
    Noise(prepared.vocabulary).mishear(heard, 0.1, np.random.default_rng(0))
    changed = heard != clean
    assert 0.01 < changed.mean() < 0.1
    sounds = [[lazy_pinyin(token) for token in spelled(prepared, ids[changed])] for ids in (clean, heard)]
    assert sounds[0] == sounds[1]


@pytest.mark.parametrize("fillers", ["嗯呃", ""])
def test_stumbles_add_only_fillers_with_commas_and_repeats_with_no_mark(prepared_from, fillers):
    characters = [bytes([0xB1 + n // 94, 0xA1 + n % 94]).decode("gb2312") for n in range(800)]  # all different
    clauses = ["".join(characters[start : start + 4]) + "，。"[start // 4 % 2] for start in range(0, 800, 4)]
    prepared = prepared_from(a="".join(clauses) + fillers)
    clean_ids, clean_labels = (array[:800].astype(np.int64) for array in (prepared.corpus.ids, prepared.corpus.labels))
    ids, labels = clean_ids.copy(), clean_labels.copy()
    Noise(prepared.vocabulary).stumble(ids, labels, np.random.default_rng(0))
    is_filler = ~np.isin(ids, clean_ids)
    assert set(spelled(prepared, ids[is_filler])) == set(fillers) and (labels[is_filler, 0] == COMMA).all()
    is_repeated = np.array([ids[place] in ids[place + 1 :] for place in range(800)]) & ~is_filler
    assert is_repeated.sum() > 5 and not labels[is_repeated].any()
    own = np.flatnonzero(~is_filler & ~is_repeated)[:-2]
    np.testing.assert_array_equal(ids[own], clean_ids[: len(own)])
    np.testing.assert_array_equal(labels[own], clean_labels[: len(own)])


def test_silences_follow_hesitations_clauses_and_sentences_in_windows_that_start_on_a_sentence(prepared_from):
    prepared = prepared_from(a=TEXT)
    marks, chance = prepared.corpus.labels[:, 0], np.random.default_rng(0)
    silences = Silences(prepared.corpus, silence_odds(prepared.sources, prepared.corpus))
    windows = [silences.draw(50, length, chance)[1] for length in range(20, 60)]
    firsts, lasts = (np.concatenate([places[:, column] for places in windows]) for column in (0, -1))
    assert np.isin(marks[firsts - 1], SENTENCE_ENDS).all()
    assert np.isin(marks[lasts], SENTENCE_ENDS).mean() == pytest.approx(0.5, abs=0.07)
    assert (marks[lasts] == 0).mean() == pytest.approx(0.4, abs=0.07)


def test_a_silent_batch_ends_in_the_token_and_comes_only_from_spoken_text_however_short(prepared_from):
    sources = [{"files": "a.*"}, {"files": "b.*"}, {"files": "c.*", "spoken": False}]
    recipe = revised(SMALL, data={"sources": sources}, training={"silences": 1, "homophones": 0})
    prepared = prepared_from(recipe, a="甲，乙。", b="丙，丁，", c=TEXT)
    batches = Batches(prepared, recipe.training, prepared.vocabulary)
    for batch in map(batches.draw, range(20)):
        assert set(spelled(prepared, batch.ids[-1])) == {SILENCE} and not batch.weights[-1].any()
        assert set(spelled(prepared, batch.ids[:-1].flat)) <= set("甲乙") and (batch.weights[-2] > 1).all()


@pytest.mark.parametrize(("source", "text"), [({"spoken": False}, TEXT), ({}, "丙，丁，")], ids=["prose", "no ends"])
def test_the_silence_token_is_not_added_where_nothing_would_teach_it(prepared_from, source, text):
    recipe = revised(SMALL, data={"sources": [{"files": "*", **source}]}, training={"silences": 1})
    prepared = prepared_from(recipe, a=text)
    assert not prepared.vocabulary.knows_silence
    assert not Batches(prepared, recipe.training, prepared.vocabulary).draw(0).silent


def test_a_fine_tune_teaches_silence_only_to_a_model_that_knows_it_or_when_asked(tmp_path, monkeypatch):
    monkeypatch.setattr("judou.training.export.write_graph", lambda _, path: copy(WITHOUT_SILENCE / GRAPH, path))
    (tmp_path / "text.txt").write_text("好的，我马上帮您查一下。", "utf-8")

    def tuned(base, name, keys=""):
        (tmp_path / "recipe.toml").write_text(f"[training]\nmax_passes = 0\nmax_steps = 20\n{keys}")
        paths = ["--recipe", tmp_path / "recipe.toml", "--data", tmp_path / "text.txt", "--output", tmp_path / name]
        assert main(["train", "--from", *map(str, [base, *paths]), "--device", "cpu"]) == 0
        return open_folder(tmp_path / name)

    assert not tuned(WITHOUT_SILENCE, "plain").vocabulary.knows_silence
    taught = tuned(WITHOUT_SILENCE, "taught", "silences = 0.5")
    again = tuned(taught.path, "again")
    assert read_recipe(again.path / "recipe.toml", Recipe()).training.silences > 0
    row = taught.vocabulary.ids([SILENCE])
    assert again.tables["tokens_scale"][row] != pytest.approx(taught.tables["tokens_scale"][row], rel=1e-5)


def test_ngram_dropout_hides_its_share(prepared_from):
    prepared = prepared_from(a=TEXT)
    schedules = (revised(SMALL, training={"ngram_dropout": share}).training for share in (0, 0.3))
    whole, thinned = (Batches(prepared, schedule, prepared.vocabulary).draw(0).ngrams for schedule in schedules)
    assert np.count_nonzero(thinned) / np.count_nonzero(whole) == pytest.approx(0.7, abs=0.03)


def test_recounting_keeps_the_vectors_of_old_ngrams_and_gives_new_ones_their_own(prepared_from):
    base, text = open_folder(WITHOUT_SILENCE), TEXT + "\n" + "请您先看订单，再查价格。" * 20
    recipe = revised(SMALL, network=base.shape)
    np.testing.assert_array_equal(prepared_from(recipe, base, a=text).vocabulary.ngrams, base.vocabulary.ngrams)
    prepared = prepared_from(revised(recipe, data={"recount_ngrams": True}), base, a=text)

    def vector(words, vocabulary, table):
        return table[vocabulary.ngram_rows(np.array([0, *vocabulary.ids(words)]))[-1, 0]]

    old_table = base.tables["ngrams"] * base.tables["ngrams_scale"]
    old, new = (
        {words: vector(words, *model) for words in ("我们", "再查")}
        for model in ((base.vocabulary, old_table), (prepared.vocabulary, prepared.ngram_vectors))
    )
    np.testing.assert_array_equal(new["我们"], old["我们"])
    assert old["我们"].any() and not old["再查"].any() and not prepared.ngram_vectors[0].any()
    assert 0 < np.abs(new["再查"]).max() < 3 * np.abs(old_table).max()
