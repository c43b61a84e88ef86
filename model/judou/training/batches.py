"""Draw training windows from the sources, by weight."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from judou.model.shape import CONTEXT
from judou.model.vocabulary import HISTORY, SILENCE, Vocabulary
from judou.text.labels import SENTENCE_ENDS
from judou.training.noise import Noise
from judou.training.prepare import Prepared
from judou.training.recipe import Schedule
from judou.training.silences import Silences, silence_odds

_GOLDEN = (5**0.5 - 1) / 2
_SEARCH = 128  # tokens in which to look for a sentence's start
_SILENT_WINDOW_COST = 8  # tokens of a batch's budget at least: there are few different turns of one or two tokens
_SILENCE_WEIGHT = 8.0  # of the one label in a window that a silence follows
SPLICED = -1  # stands for the source of a window that has two


class Batch(NamedTuple):
    """Laid out [token, window]."""

    ids: NDArray[np.int64]
    ngrams: NDArray[np.int64]
    tags: NDArray[np.int64]
    labels: NDArray[np.int64]
    styles: NDArray[np.int64]  # of each window
    sources: NDArray[np.int64]  # likewise
    weights: NDArray[np.float32]  # of each label in the loss
    silent: bool  # its windows end in a silence


class _Plan(NamedTuple):
    """The little of a batch that depends on the batches before it. Any process can make the rest."""

    chance: np.random.Generator
    length: int
    sources: NDArray[np.int64]
    starts: NDArray[np.float64]  # of each window, as a share of its source


class Batches(Dataset[Batch]):
    """A batch depends only on its step and on `drawn`, so a resumed run goes on as if it had never stopped."""

    def __init__(self, prepared: Prepared, schedule: Schedule, vocabulary: Vocabulary) -> None:
        """`vocabulary` is the learner's, whose first tokens are the corpus's."""
        self._prepared, self._schedule, self._vocabulary = prepared, schedule, vocabulary
        weights = np.array([source.weight for source in prepared.sources])
        self._odds = weights / weights.sum()
        self.styles = sorted({"", *(source.style for source in prepared.sources)})
        self._style_of = np.array([self.styles.index(source.style) for source in prepared.sources])
        self._spliced = np.array([source.spliced for source in prepared.sources])
        self._spoken = np.array([source.spoken for source in prepared.sources])
        self._noise = Noise(prepared.vocabulary)
        self._silences = None
        if schedule.silences and vocabulary.knows_silence:
            odds = silence_odds(prepared.sources, prepared.corpus)
            self._silences = Silences(prepared.corpus, odds) if odds.any() else None
        self.drawn = np.zeros(len(weights), np.int64)

    def draw(self, step: int) -> Batch:
        return self[self._plan(step)]

    def from_step(self, first: int, workers: int = 0) -> Iterator[Batch]:
        """`workers` are forked processes that make batches ahead. A resumed run skips the windows that they held."""
        plans, context = map(self._plan, count(first)), "fork" if workers else None
        loader = DataLoader(
            self, None, sampler=plans, num_workers=workers, multiprocessing_context=context, collate_fn=lambda one: one
        )
        yield from loader

    def _plan(self, step: int) -> _Plan | np.random.Generator:
        """Golden-ratio strides cover a source before they revisit it. A batch of silences needs only its chance."""
        schedule = self._schedule
        chance = np.random.default_rng([schedule.seed, step])
        if self._silences and chance.random() < schedule.silences:
            return chance
        length = int(chance.integers(min(schedule.window), max(schedule.window) + 1))
        sources = chance.choice(len(self._odds), max(schedule.batch_tokens // length, 1), p=self._odds)
        strides = np.zeros(len(sources))
        for row, source in enumerate(sources):
            self.drawn[source] += 1
            strides[row] = self.drawn[source] + schedule.seed * 0.1
        return _Plan(chance, length, sources, strides * _GOLDEN % 1)

    def __getitem__(self, plan: _Plan | np.random.Generator) -> Batch:
        schedule, corpus = self._schedule, self._prepared.corpus
        silent = not isinstance(plan, _Plan)
        if isinstance(plan, _Plan):
            chance, sources = plan.chance, plan.sources
            places, spliced = self._windows(plan)
        else:
            chance = plan
            sources, places = self._silent_windows(chance)
            spliced = np.zeros(len(sources), bool)
        ids, tags, labels = (array[places].astype(np.int64) for array in (corpus.ids, corpus.tags, corpus.labels))
        weights = np.ones(ids.shape, np.float32)
        if schedule.stumbles and not silent:
            for row in np.flatnonzero(self._spoken[sources] & (chance.random(len(ids)) < schedule.stumbles)):
                self._noise.stumble(ids[row], labels[row], chance)
        self._noise.mishear(ids, schedule.homophones, chance)
        if silent:
            ids[:, -1] = self._vocabulary.ids([SILENCE])
            weights[:, -2:] = _SILENCE_WEIGHT, 0
        ngrams = self._vocabulary.ngram_rows(np.pad(ids, ((0, 0), (HISTORY, 0))))
        if schedule.ngram_dropout:
            ngrams[chance.random(ngrams.shape) < schedule.ngram_dropout] = 0
        styles = np.where(chance.random(len(sources)) < schedule.unstyled, 0, self._style_of[sources])
        ngrams, tags, labels = (array.swapaxes(0, 1) for array in (ngrams, tags, labels))
        return Batch(ids.T, ngrams, tags, labels, styles, np.where(spliced, SPLICED, sources), weights.T, silent)

    def _windows(self, plan: _Plan) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The places of each window's tokens in the corpus, and whether it is spliced."""
        chance, length, sources, starts = plan
        places = self._places(sources, starts, length)
        spliced: NDArray[np.bool_] = chance.random(len(sources)) < self._spliced[sources]
        rows = np.flatnonzero(spliced)
        others = self._places(chance.choice(len(self._odds), len(rows), p=self._odds), chance.random(len(rows)), length)
        for row, other in zip(rows, others, strict=True):
            places[row] = self._splice(places[row], other, chance)
        return places, spliced

    def _silent_windows(self, chance: np.random.Generator) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Sources and places, with a spare last place for the silence. Many are as short as a session's first words."""
        assert self._silences
        length = round(CONTEXT ** (chance.random() ** 0.7))
        windows = max(self._schedule.batch_tokens // max(length + 1, _SILENT_WINDOW_COST), 1)
        sources, places = self._silences.draw(windows, length, chance)
        return sources, np.hstack([places, places[:, -1:]])

    def _places(self, sources: NDArray[np.int64], starts: NDArray[np.float64], length: int) -> NDArray[np.int64]:
        """Each window moves on to the start of a sentence, where a session starts too."""
        corpus = self._prepared.corpus
        first, size = corpus.bounds[sources, None], np.diff(corpus.bounds)[sources, None]
        places = first + ((starts[:, None] * size).astype(np.int64) + np.arange(_SEARCH + length)) % size
        skips = np.isin(corpus.labels[places[:, :_SEARCH], 0], SENTENCE_ENDS).argmax(1) + 1
        return np.take_along_axis(places, skips[:, None] + np.arange(length), 1)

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
