"""Starting vectors for tokens and n-grams.

A run on a CPU sees a fraction of a large corpus, but counting all of it takes minutes. So each n-gram starts from
what the whole corpus says of it: the marks in and around it, and the tokens that stand beside it.
"""

import logging

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor

from judou.model.reviewer.pretrained import PIECES, WEIGHTS, fetch
from judou.model.vocabulary import HISTORY, ORDERS, Vocabulary, ngram_keys
from judou.text.labels import COMMA, ENUMERATION, MARKS, PLAIN
from judou.training.corpus import Corpus

log = logging.getLogger(__name__)

_CHUNK = 1 << 18
_NEIGHBOUR_WIDTH = 32
_PRIOR_COUNT = 20.0  # pulls a rare n-gram toward the average, or it would give away its own occurrences' labels
_GAPS = HISTORY + 2  # before, inside and after the longest n-gram
_KINDS = ENUMERATION - 1  # of mark counted in a gap: the three plain ones, and 、


def token_vectors(tokens: list[str], width: int, pretrained: str) -> Tensor:
    """The main components of a BERT's token vectors, with small random ones for the tokens that it lacks."""
    vectors = 0.3 * torch.randn(len(tokens), width)
    if pretrained:
        rows = {token: row for row, token in enumerate(fetch(pretrained, PIECES).read_text("utf-8").split("\n"))}
        with safe_open(fetch(pretrained, WEIGHTS), "pt") as weights:
            name = next(name for name in weights.keys() if name.endswith("word_embeddings.weight"))  # noqa: SIM118
            table = weights.get_tensor(name).float()
        shared = [index for index, token in enumerate(tokens) if token in rows]
        chosen = torch.nn.functional.normalize(table[[rows[tokens[index]] for index in shared]])
        vectors[shared] = _main_components(chosen, width)
    return vectors


def choose_ngrams(corpus: Corpus, emphasis: NDArray[np.float64], most: int, min_count: int) -> NDArray[np.int64]:
    """The sorted keys of the commonest n-grams, with each source's counts scaled by its `emphasis`."""
    chosen, scores = [], []
    for keys in ngram_keys(corpus.ids):
        common, counts = np.unique(keys, return_counts=True)
        common = common[counts >= min_count]
        score = np.zeros(len(common))
        for part, scale in zip(np.split(keys, corpus.bounds[1:-1]), emphasis, strict=True):
            seen, counts = np.unique(part, return_counts=True)
            _, here, there = np.intersect1d(common, seen, assume_unique=True, return_indices=True)
            score[here] += scale * counts[there]
        chosen.append(common)
        scores.append(score)
    best = np.argsort(-np.concatenate(scores), kind="stable")[:most]
    return np.sort(np.append(np.concatenate(chosen)[best], 0))


def ngram_vectors(corpus: Corpus, vocabulary: Vocabulary, tokens: Tensor, width: int) -> Tensor:
    """Summarise each n-gram's surroundings in `width` numbers. Row 0, for unknown n-grams, is zero."""
    counts, marks, neighbours = _count_surroundings(corpus, vocabulary, _main_components(tokens, _NEIGHBOUR_WIDTH))
    usual = (marks.sum(0) + 1) / (counts.sum() + 1)
    rates = (marks + _PRIOR_COUNT * usual) / (counts + _PRIOR_COUNT)
    features = [
        _standard(rates.sqrt()),
        0.5 * _standard((counts + 1).log()),
        0.6 * _standard(neighbours / (counts + _PRIOR_COUNT)),
    ]
    vectors = _main_components(torch.cat(features, 1), width)
    vectors[0] = 0
    return vectors


def _count_surroundings(corpus: Corpus, vocabulary: Vocabulary, tokens: Tensor) -> tuple[Tensor, ...]:
    """For each n-gram: its count, its marks by gap and kind, and the sums of its left and right neighbours."""
    kinds = torch.zeros(len(MARKS), _KINDS)
    for mark in range(COMMA, len(MARKS)):
        kinds[mark, _KINDS - 1 if mark == ENUMERATION else PLAIN[mark] - 1] = 1
    widths = [1, _GAPS * _KINDS, 2 * tokens.shape[1]]
    sums = torch.zeros(len(vocabulary.ngrams), sum(widths))
    lead = HISTORY + 1
    for start in range(lead, len(corpus.ids) - 1, _CHUNK):
        span = slice(start - lead, start + _CHUNK + 1)
        rows = torch.from_numpy(vocabulary.ngram_rows(corpus.ids[span][1:-1]))
        vectors = tokens[torch.from_numpy(corpus.ids[span].astype(np.int64))]
        marks = kinds[torch.from_numpy(corpus.labels[span, 0].astype(np.int64))]
        size = len(rows)
        gaps = [marks[gap : gap + size] for gap in range(_GAPS)]
        for column, order in enumerate(ORDERS):
            sides = [vectors[lead - order : lead - order + size], vectors[lead + 1 :]]
            sums.index_add_(0, rows[:, column].contiguous(), torch.cat([torch.ones(size, 1), *gaps, *sides], 1))
    sums[0] = 0
    return torch.split(sums, widths, 1)


def _standard(x: Tensor) -> Tensor:
    return (x - x.mean(0)) / (x.std(0, correction=0) + 1e-6)


def _main_components(x: Tensor, width: int) -> Tensor:
    """Project on the `width` main axes, half whitened, at unit scale. Axes that `x` lacks are zero."""
    x = x - x.mean(0)
    variances, axes = torch.linalg.eigh(x.T @ x / len(x))
    projected = (x @ (axes / variances.clamp(min=1e-6) ** 0.25).flip(1)[:, :width]).contiguous()
    return torch.nn.functional.pad(projected / (projected.std() + 1e-6), (0, width - projected.shape[1]))
