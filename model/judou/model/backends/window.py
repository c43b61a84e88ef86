"""Run a model that has no caches: a slot holds text, and each step reruns the window that ends on the newest token."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from judou.model.annotator import READ_TOKENS, Annotator, TaggedWord
from judou.model.backends.base import Array, Backend, look_up
from judou.model.folder import ModelFolder
from judou.model.shape import CONTEXT
from judou.model.vocabulary import HISTORY
from judou.text.labels import HEAD_SIZES, OPENER_HEAD
from judou.text.single_label import unfold

#: From token vectors, n-gram vectors and tags, each [token, window, ...], to logits.
type Network = Callable[[Array, Array, Array], NDArray[np.float32]]

_LEAD = 24  # tokens before a long step, which may take the window past its size
_NOTHING = np.concatenate([[0] + [-30] * (size - 1) for size in HEAD_SIZES]).astype(np.float32)  # inside a word


class WindowBackend(Backend):
    slots = 2**20

    def __init__(self, folder: ModelFolder, network: Network, annotator: Annotator | None = None) -> None:
        self._folder, self._network, self._annotator = folder, network, annotator
        self._reach = READ_TOKENS if annotator else CONTEXT
        self._settled: dict[int, list[str]] = {0: []}

    def clear(self, slot: int) -> None:
        self._settled[slot] = []

    def label(
        self,
        tokens: list[list[str]],
        length: int,
        slots: NDArray[np.int64],
        settle: int,
        apart: NDArray[np.bool_] | None,
    ) -> NDArray[np.float32]:
        texts = []
        for row, slot in zip(tokens, slots.tolist(), strict=True):
            before, fresh = self._settled[slot], row[-length:]
            texts.append((before + fresh)[-max(self._reach, length + _LEAD) :])
            self._settled[slot] = (before + fresh[:settle])[-self._reach :]
        if self._annotator:  # one text at a time, or padding would let one session change another's words
            windows = [_last_words(self._annotator.annotate([text])[0], length) for text in texts]
        else:
            windows = [[TaggedWord(token, 1) for token in text] for text in texts]
        logits = self.run(windows)
        return np.stack([by_token(*pair)[-length:] for pair in zip(windows, logits, strict=True)], 1)

    def run(self, windows: list[list[TaggedWord]]) -> list[NDArray[np.float32]]:
        """The heads' logits for each word of each window. Windows of one size go together, so none is padded."""
        vocabulary, tables = self._folder.vocabulary, self._folder.tables
        by_size: dict[int, list[int]] = defaultdict(list)
        for index, window in enumerate(windows):
            by_size[len(window)].append(index)
        results: dict[int, NDArray[np.float32]] = {}
        for size, group in by_size.items():
            ids = np.array([[0] * HISTORY + vocabulary.ids(word.text for word in windows[i]) for i in group])
            tags = np.array([[[vocabulary.tags.get(tag, 0) for tag in w.tags] for w in windows[i]] for i in group], int)
            ngrams = look_up(tables, "ngrams", vocabulary.ngram_rows(ids).swapaxes(0, 1)).reshape(size, len(group), -1)
            logits = self._network(look_up(tables, "tokens", ids[:, HISTORY:].T), ngrams, tags.swapaxes(0, 1))
            logits = unfold(logits) if self._folder.manifest.design.single_label else logits
            results.update(zip(group, logits.swapaxes(0, 1), strict=True))
        return [results[index] for index in range(len(windows))]


def _last_words(words: list[TaggedWord], tokens: int) -> list[TaggedWord]:
    """A window's worth, or as many as hold the last `tokens`."""
    needed = int(np.cumsum([word.tokens for word in reversed(words)]).searchsorted(tokens)) + 1
    return words[-max(CONTEXT, needed) :]


def by_token(words: list[TaggedWord], logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """A word's opener goes to its first token, and the rest of its label to its last."""
    sizes = np.array([word.tokens for word in words])
    ends = sizes.cumsum()
    spread = np.tile(_NOTHING, (int(ends[-1]), 1))
    spread[ends - 1] = logits
    spread[:, OPENER_HEAD] = _NOTHING[OPENER_HEAD]
    spread[ends - sizes, OPENER_HEAD] = logits[:, OPENER_HEAD]
    return spread
