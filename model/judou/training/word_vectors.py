"""Starting vectors for words: from a file in word2vec's text format, or trained on the corpus."""

import logging
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from numpy.typing import NDArray

from judou.errors import JudouError

log = logging.getLogger(__name__)

_SENTENCE_WORDS = 1000


def word_vectors(words: list[str], ids: NDArray[np.uint16], width: int, file: str) -> NDArray[np.float32]:
    """At unit scale, with small random ones for the words that a file lacks."""
    if file:
        try:
            known = KeyedVectors.load_word2vec_format(Path(file), encoding="utf-8-sig")
        except (ValueError, EOFError) as error:
            raise JudouError(f"{file} is not in word2vec's text format, in UTF-8: {error}") from error
        if known.vector_size != width:
            raise JudouError(f"the vectors in {file} are {known.vector_size} wide, and `token_width` is {width}")
    else:
        log.info("training word vectors")
        text = np.array(words, object)[ids]
        runs = [text[start : start + _SENTENCE_WORDS].tolist() for start in range(0, len(text), _SENTENCE_WORDS)]
        known = Word2Vec(runs, vector_size=width, window=2, min_count=1, sg=1, workers=1).wv
    shared = [index for index, word in enumerate(words) if word in known]
    if not shared:
        raise JudouError(f"{file} has none of the corpus's words")
    log.info("%d of %d words have a vector", len(shared), len(words))
    found = known[[words[index] for index in shared]]
    found = found - found.mean(0)
    vectors = 0.3 * np.random.default_rng(0).standard_normal((len(words), width), np.float32)
    vectors[shared] = found / (found.std() + 1e-6)
    return vectors
