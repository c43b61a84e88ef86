"""What the consumer hands to the agent, and how much at once."""

from dataclasses import dataclass
from typing import NamedTuple

from aiokafka import ConsumerRecord

FIRST_RECORDS, _MOST_RECORDS = 16, 2048  # in a poll
_POLL_SECONDS = 2.0  # of the model's time that one poll should take at most, so that a slow model still commits often


class Fetched(NamedTuple):
    """All the committed records of a partition from `start` up to `end`."""

    start: int
    end: int
    records: list[ConsumerRecord]
    lag: int  # offsets beyond `end`
    caught_up: bool  # nothing more was waiting...
    at_ms: int  # ...when the broker last answered


@dataclass
class Poll:
    rebalances: int
    assigned: set[int]
    partition_count: int
    fetched: dict[int, Fetched]
    out_of_range: set[int]  # partitions that no longer hold the offset asked for


def next_limit(limit: int, records: int, seconds: float) -> int:
    """The most records to ask for, after a poll of `records` that took `seconds`.

    A few records say little of the next thousand: most cost the accurate model nothing, and some a great deal. So the
    limit rises only to twice what a poll has held.
    """
    affordable = int(records * _POLL_SECONDS / max(seconds, 1e-6))
    return max(min(affordable, max(limit, 2 * records), _MOST_RECORDS), 1)
