"""Starting vectors for words: from a file in word2vec's text format, or trained on the corpus as word2vec does."""

import logging
from pathlib import Path
from typing import TextIO

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import embedding, logsigmoid

from judou.errors import JudouError

log = logging.getLogger(__name__)

_EPOCHS = 5
_BATCH_WORDS = 1024
_NEIGHBOURS = (-2, -1, 1, 2)
_NEGATIVES = 5  # random words that a word must tell from each of its neighbours
_NOISE_WORDS = 128  # which a batch shares, and which stand for those
_COMMON_SHARE = 1e-3  # of the text, above which a word is thinned out
_LEARNING_RATE = 0.3


def word_vectors(words: list[str], ids: NDArray[np.uint16], width: int, file: str) -> NDArray[np.float32]:
    """At unit scale, with small random ones for the words that the file or the corpus lacks."""
    if file:
        known = _read_vectors(Path(file), set(words), width)
    else:
        log.info("training word vectors")
        trained = _skip_gram(ids, len(words), width)
        known = {words[index]: trained[index] for index in np.unique(ids)}
    shared = [index for index, word in enumerate(words) if word in known]
    if not shared:
        raise JudouError(f"{file} has none of the corpus's words")
    log.info("%d of %d words have a vector", len(shared), len(words))
    found = np.stack([known[words[index]] for index in shared])
    found = found - found.mean(0)
    vectors = 0.3 * np.random.default_rng(0).standard_normal((len(words), width), np.float32)
    vectors[shared] = found / (found.std() + 1e-6)
    return vectors


def _read_vectors(file: Path, wanted: set[str], width: int) -> dict[str, NDArray[np.float32]]:
    """The first line has the count of words and their width, and each later one has a word and its numbers."""
    try:
        with file.open(encoding="utf-8-sig") as lines:
            count, file_width = map(int, lines.readline().split())
            if file_width == width:
                return _wanted_rows(lines, count, wanted, width)
    except ValueError as error:
        raise JudouError(f"{file} is not in word2vec's text format, in UTF-8: {error}") from error
    raise JudouError(f"the vectors in {file} are {file_width} wide, and `token_width` is {width}")


def _wanted_rows(lines: TextIO, count: int, wanted: set[str], width: int) -> dict[str, NDArray[np.float32]]:
    known: dict[str, NDArray[np.float32]] = {}
    for number in range(2, count + 2):
        word, *values = lines.readline().rstrip().split(" ")
        if len(values) != width:
            raise ValueError(f"line {number} should have a word and {width} numbers")
        if word in wanted:
            known.setdefault(word, np.array(values, np.float32))
    return known


def _skip_gram(ids: NDArray[np.uint16], size: int, width: int) -> NDArray[np.float32]:
    """Skip-gram with negative sampling: each word's vector learns to tell its neighbours from random words."""
    rng = np.random.default_rng(0)
    shares = np.bincount(ids, minlength=size) / len(ids)
    kept = np.sqrt(_COMMON_SHARE / shares.clip(min=_COMMON_SHARE))
    noise = shares**0.75 / (shares**0.75).sum()
    vectors = torch.from_numpy((rng.random((size, width), np.float32) - 0.5) / width).requires_grad_()
    contexts = torch.zeros(size, width, requires_grad=True)
    optimiser = torch.optim.Adagrad([vectors, contexts], _LEARNING_RATE, initial_accumulator_value=1)
    for _ in range(_EPOCHS):
        text = torch.from_numpy(ids[rng.random(len(ids)) < kept[ids]].astype(np.int64))
        for places in torch.split(torch.from_numpy(rng.permutation(len(text))), _BATCH_WORDS):
            centres = embedding(text[places], vectors, sparse=True)
            around = (places[:, None] + torch.tensor(_NEIGHBOURS)) % len(text)
            neighbours = embedding(text[around], contexts, sparse=True)
            strangers = embedding(torch.from_numpy(rng.choice(size, _NOISE_WORDS, p=noise)), contexts, sparse=True)
            near = logsigmoid((neighbours * centres[:, None]).sum(2)).mean(1)
            far = logsigmoid(-centres @ strangers.T).mean(1)
            optimiser.zero_grad()
            torch.autograd.backward(-(near + _NEGATIVES * far).sum())
            # Adagrad warns unless this is set either way.
            with torch.sparse.check_sparse_tensor_invariants(False):  # type: ignore[no-untyped-call]
                optimiser.step()
    return vectors.detach().numpy()
