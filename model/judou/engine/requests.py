"""What a session's work may ask of the models. Each request is answered with an integer for each token."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(slots=True)
class Lease:
    """A session's claim on a slot. It lasts until it is released, or until the slot is evicted."""

    slot: int = 0
    serial: int = 0


class Window(NamedTuple):
    """Asks for verdicts on the last `length` of `tokens`. The first `settle` of those join the lease's cache."""

    lease: Lease
    tokens: list[str]  # led by the earlier tokens that its first n-grams take in
    length: int
    settle: int
    pauses: list[int] | None = None  # after each of the tokens, where there are times
    lead: list[str] | None = None  # the tokens before them, if the reviewer is to decide too


class Screen(NamedTuple):
    """Asks for the gate's chances of a sentence end, in percent, after `length` tokens."""

    tokens: list[str]  # those, and what the gate reads on either side
    length: int


type Request = Window | Screen
#: Some work on one session, which pauses whenever it needs a model.
type Work[T] = Generator[Request, list[int], T]
type Job = Work[None]
