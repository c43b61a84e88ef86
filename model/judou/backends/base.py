"""What the backends share: table look-ups and the caches, written once for NumPy arrays and torch tensors."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judou.folder import ModelFolder
from judou.shape import CONTEXT
from judou.vocabulary import HISTORY

Array = Any  # a NumPy array or a torch tensor

MAX_BATCH = 256  # sessions in a step, and so the least number of slots
_EMPTY = 1e4  # the age of a place that holds no token


def _age_table() -> NDArray[np.float32]:
    """Row n: the age of each place in a ring after n tokens. Beyond two laps, the second lap repeats."""
    written, place = np.ogrid[: 2 * CONTEXT, :CONTEXT]
    return np.where(place < written, (written - 1 - place) % CONTEXT + 1, _EMPTY).astype(np.float32)


class Backend(ABC):
    """Holds one cache in each slot. Slot 0 stays empty, for sessions that have settled nothing.

    A slot's keys and values lie in a ring, so a step writes only its own tokens.
    """

    def __init__(self, folder: ModelFolder, cache_mb: int, item_bytes: int) -> None:
        shape = folder.shape
        self.vocabulary = folder.vocabulary
        slot_bytes = shape.blocks * 2 * (CONTEXT * shape.head_width + shape.width) * item_bytes
        self.slots = max(cache_mb * 2**20 // slot_bytes, MAX_BATCH) + 1
        self._state = self._zeros(self.slots, shape.blocks, 2, shape.width)
        self._memory = self._zeros(shape.blocks, self.slots, CONTEXT, 2 * shape.head_width)
        self._written = np.zeros(self.slots, np.int64)
        self._ages = self._array(_age_table())
        self._tables = {name: self._array(table) for name, table in folder.tables.items()}

    def clear(self, slot: int) -> None:
        self._state[slot] = self._memory[:, slot] = self._written[slot] = 0

    def step(self, ids: NDArray[np.int64], slots: NDArray[np.int64], settle: int) -> NDArray[np.float32]:
        """Logits [token, session, class] for ids [session, HISTORY + token]. The first `settle` join the caches."""
        rows = self.vocabulary.ngram_rows(ids).swapaxes(0, 1)
        written = self._written[slots]
        at = self._array(slots)
        logits, state, memory = self._run(
            self._look_up("tokens", ids[:, HISTORY:].T),
            self._look_up("ngrams", rows).reshape(*rows.shape[:2], -1),
            settle,
            self._state[at].swapaxes(0, 1).swapaxes(1, 2),
            self._ages[self._array(written)],
            [block[at] for block in self._memory],
        )
        if settle:
            self._state[at] = state.swapaxes(1, 2).swapaxes(0, 1)
            places = self._array((written[:, None] + np.arange(settle)) % CONTEXT)
            self._memory[:, at[:, None], places] = memory[:, :, :settle]
            written += settle
            self._written[slots] = np.minimum(written, CONTEXT + written % CONTEXT)
        return logits

    def _look_up(self, table: str, rows: NDArray[np.int64]) -> Array:
        at = self._array(rows)
        return self._tables[table][at] * self._tables[f"{table}_scale"][at]

    @abstractmethod
    def _zeros(self, *shape: int) -> Array: ...

    @abstractmethod
    def _array(self, array: NDArray[Any]) -> Array: ...

    @abstractmethod
    def _run(
        self, tokens: Array, ngrams: Array, settle: int, state: Array, age: Array, memory: list[Array]
    ) -> tuple[NDArray[np.float32], Array, Array]:
        """Run the network. When `settle` is 0, the state and memory that come back are not used."""
