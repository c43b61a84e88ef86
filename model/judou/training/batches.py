"""Draw training windows from the sources, by weight."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pypinyin import Style, lazy_pinyin

from judou.text.labels import SENTENCE_ENDS
from judou.training.prepare import Prepared
from judou.training.recipe import Schedule
from judou.vocabulary import HISTORY, Vocabulary

_GOLDEN = (5**0.5 - 1) / 2
_SEARCH = 128  # tokens in which to look for a sentence's start
_NOISY = 0.25  # the share of windows that take all the homophones
_TWINS = 8


class Batch(NamedTuple):
    """Laid out [token, window]."""

    ids: NDArray[np.int64]
    ngrams: NDArray[np.int64]
    tags: NDArray[np.int64]
    labels: NDArray[np.int64]
    styles: NDArray[np.int64]


class Batches:
    """A batch depends only on its step and on `drawn`, so a resumed run goes on as if it had never stopped."""

    def __init__(self, prepared: Prepared, schedule: Schedule, vocabulary: Vocabulary) -> None:
        """`vocabulary` is the learner's, whose first tokens are the corpus's."""
        self._prepared, self._schedule, self._vocabulary = prepared, schedule, vocabulary
        weights = np.array([source.weight for source in prepared.sources])
        self._odds = weights / weights.sum()
        self.styles = sorted({"", *(source.style for source in prepared.sources)})
        self._style_of = np.array([self.styles.index(source.style) for source in prepared.sources])
        self._spliced = np.array([source.spliced for source in prepared.sources])
        self._homophones = homophones(prepared.vocabulary.tokens)
        self.drawn = np.zeros(len(weights), np.int64)

    def draw(self, step: int) -> Batch:
        schedule, corpus = self._schedule, self._prepared.corpus
        chance = np.random.default_rng([schedule.seed, step])
        length = int(chance.integers(min(schedule.window), max(schedule.window) + 1))
        sources = chance.choice(len(self._odds), max(schedule.batch_tokens // length, 1), p=self._odds)
        places = np.stack([self._window(source, length) for source in sources])
        for row in np.flatnonzero(self._spliced[sources]):
            if chance.random() < self._spliced[sources[row]]:
                other = self._window(chance.choice(len(self._odds), p=self._odds), length)
                places[row] = self._splice(places[row], other, chance)
        ids = corpus.ids[places].astype(np.int64)
        noisy = chance.random((len(ids), 1)) < _NOISY
        swapped = noisy & (chance.random(ids.shape) < schedule.homophones / _NOISY)
        ids[swapped] = self._homophones[ids[swapped], chance.integers(_TWINS, size=swapped.sum())]
        ngrams = self._vocabulary.ngram_rows(np.pad(ids, ((0, 0), (HISTORY, 0))))
        styles = self._style_of[sources] * (chance.random(len(sources)) >= schedule.unstyled)
        tags, labels = (array[places.T].astype(np.int64) for array in (corpus.tags, corpus.labels))
        return Batch(ids.T, ngrams.swapaxes(0, 1), tags, labels, styles)

    def _window(self, source: int, length: int) -> NDArray[np.int64]:
        """Start on a sentence, as a session does. Golden-ratio strides cover a source before they revisit it."""
        corpus = self._prepared.corpus
        first, size = corpus.bounds[source], corpus.bounds[source + 1] - corpus.bounds[source]
        self.drawn[source] += 1
        start = int((self.drawn[source] + self._schedule.seed * 0.1) * _GOLDEN % 1 * size)
        places: NDArray[np.int64] = first + (start + np.arange(_SEARCH + length)) % size
        skip = int(np.isin(corpus.labels[places[:_SEARCH], 0], SENTENCE_ENDS).argmax()) + 1
        return places[skip : skip + length]

    def _splice(
        self, own: NDArray[np.int64], other: NDArray[np.int64], chance: np.random.Generator
    ) -> NDArray[np.int64]:
        """After each mark, go on with either window. Each keeps its order."""
        labels = self._prepared.corpus.labels
        clauses = [np.split(places, np.flatnonzero(labels[places, 0]) + 1) for places in (own, other)]
        parts = []
        while all(clauses):
            parts.append(clauses[chance.integers(2)].pop(0))
        return np.concatenate(parts)[: len(own)]


def homophones(tokens: list[str]) -> NDArray[np.int64]:
    """For each id, the commonest other characters that sound like it, or itself if there are none."""
    alike: dict[str, list[int]] = defaultdict(list)
    for index, token in enumerate(tokens):
        if len(token) == 1 and (sound := lazy_pinyin(token, Style.NORMAL, errors="ignore")):
            alike[sound[0]].append(index)
    table = np.arange(len(tokens)).repeat(_TWINS).reshape(-1, _TWINS)
    for group in alike.values():
        for index in group:
            table[index] = np.resize([other for other in group[: _TWINS + 1] if other != index] or [index], _TWINS)
    return table
