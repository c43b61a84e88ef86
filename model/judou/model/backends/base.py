"""What the session engine asks of a backend."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from judou.model.gate import Gate

type Array = Any  # a NumPy array or a torch tensor
type Logits = NDArray[np.float32]

MAX_BATCH = 256  # sessions in a step, and so the least number of slots


class Backend(ABC):
    """Remembers one session's settled tokens in each slot. Slot 0 stays empty."""

    slots: int
    knows_silence = False  # whether its model was taught the token that means silence
    gate: Gate | None = None
    batch_tokens = 1024  # in one step: more would only spill out of a CPU's caches

    @abstractmethod
    def clear(self, slot: int) -> None: ...

    @abstractmethod
    def label(
        self,
        tokens: list[list[str]],
        length: int,
        slots: NDArray[np.int64],
        settle: int,
        apart: NDArray[np.bool_] | None,
    ) -> Logits:
        """Logits [token, session, class] for the last `length` of each session's tokens. The first `settle` of those
        join its slot. `apart` marks the tokens that a long pause follows.
        """


class Reviewer(ABC):
    """A slow model that decides marks together with a backend, where the backend suspects a sentence's end."""

    weight: float  # of its log-chances, against the backend's
    max_tokens: int  # in one window

    @abstractmethod
    def review(self, windows: list[list[str]]) -> list[Logits]:
        """Logits [token, mark] for each window of tokens. No window may change another's result."""


def look_up(tables: dict[str, Array], table: str, rows: Array) -> Array:
    return gather(tables[table], rows) * gather(tables[f"{table}_scale"], rows)


def gather(array: Array, rows: Array) -> Array:
    """`array[rows]`, which NumPy's `take` does twice as fast."""
    return array.take(rows, 0) if isinstance(array, np.ndarray) else array[rows]
