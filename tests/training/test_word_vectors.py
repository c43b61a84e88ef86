"""Starting vectors for the paper's words."""

import numpy as np
import pytest

from judou import JudouError
from judou.training.word_vectors import word_vectors


@pytest.mark.filterwarnings("error")
def test_words_that_keep_the_same_company_get_near_vectors_on_every_run():
    topics = np.arange(40_000) // 50 % 10
    ids = (10 * topics + np.random.default_rng(0).integers(10, size=len(topics))).astype(np.uint16)
    words = [f"词{number}" for number in range(100)]
    vectors = word_vectors(words, ids, 16, "")
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + np.diag(np.full(100, np.inf))
    np.testing.assert_array_equal(distances.argmin(1) // 10, np.arange(100) // 10)
    assert vectors.dtype == np.float32 and vectors.std() == pytest.approx(1, abs=0.01)
    np.testing.assert_array_equal(word_vectors(words, ids, 16, ""), vectors)


@pytest.mark.parametrize("ids", [[1], [1] * 50_000, [0, 1] * 50_000], ids=["one word", "one repeated", "two repeated"])
def test_a_tiny_or_repetitive_corpus_gives_finite_vectors(ids):
    assert np.isfinite(word_vectors(["我们", "问题", "没有"], np.array(ids, np.uint16), 8, "")).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not in word2vec's text format"),
        ("我们 1 2\n".encode(), "not in word2vec's text format"),
        ("1 2\n我们 1 二\n".encode(), "not in word2vec's text format"),
        ("1 2\n我们 1 2\n".encode("gbk"), "in UTF-8"),
        ("2 2\n我们 1 2\n".encode(), "line 3 should have a word and 2 numbers"),
        ("1 3\n我们 1 2 3\n".encode(), "^the vectors in .* are 3 wide"),
        ("1 2\n别的 1 2 \n".encode(), "none of the corpus's words"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(JudouError, match=cause):
        word_vectors(["我们"], np.zeros(1, np.uint16), 2, str(tmp_path / "vectors.txt"))
