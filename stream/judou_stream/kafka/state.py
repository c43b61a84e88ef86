"""The records of the state topic. docs/formats.md describes them."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from aiokafka import TopicPartition

from judou.errors import JudouError
from judou_stream.kafka.connections import Consumer, client_options
from judou_stream.runner import Saved
from judou_stream.settings import Settings

FORMAT = 2
_READABLE = (1, 2)
CHECKPOINT_KEY = b"checkpoint"
SESSION_PREFIX = b"session/"
CLAIM_KEY = b"claim"  # a new owner writes this with no value, to learn where the state ends

_encode = msgspec.msgpack.Encoder().encode
_open = msgspec.msgpack.Decoder(tuple[int, msgspec.Raw]).decode


class Checkpoint(msgspec.Struct, frozen=True):
    """How far the stored sessions and the published sentences reach into a partition of the input."""

    topic: str
    partitions: int
    next_offset: int
    next_epoch: int
    topic_id: str = ""  # of the input, if it is known
    state_id: str = ""  # of the state topic that holds the sessions
    accepted: int = 0  # the last `accept_loss` that was used up
    #: While long segments are heard, other sessions get ahead. Those in `behind` then go on from the offset given
    #: there, the lowest of which is `next_offset`, and all others from `read_to`.
    behind: dict[str, int] = {}
    read_to: int = 0

    def starting_at(self, offset: int) -> Checkpoint:
        """With no session ahead of any other."""
        return msgspec.structs.replace(self, next_offset=offset, behind={}, read_to=0)


@dataclass
class Stored:
    checkpoint: Checkpoint | None = None
    sessions: dict[str, Saved] = field(default_factory=dict)


def pack(body: object) -> bytes:
    return _encode((FORMAT, body))


def unpack(value: bytes, kind: Any) -> Any:
    try:
        found, body = _open(value)
        if found not in _READABLE:
            raise JudouError(f"the stored state has format {found}, and this judou reads up to {FORMAT}: upgrade it")
        return msgspec.msgpack.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise JudouError(f"the state topic holds a record that is not judou's: {error}") from error


def parse(records: dict[bytes, bytes]) -> Stored:
    stored = Stored()
    for key, value in records.items():
        if key == CHECKPOINT_KEY:
            stored.checkpoint = unpack(value, Checkpoint)
        elif key.startswith(SESSION_PREFIX):
            stored.sessions[key.removeprefix(SESSION_PREFIX).decode()] = unpack(value, Saved)
    return stored


async def read_state(settings: Settings, partition: int, end: int) -> tuple[Stored, range]:
    """A partition's committed state up to the offset `end`, and the offsets from which its input can be read."""
    source, store = (TopicPartition(topic, partition) for topic in (settings.segments_topic, settings.state_topic))
    latest: dict[bytes, bytes] = {}
    consumer = Consumer(
        **client_options(settings),
        isolation_level="read_committed",
        auto_offset_reset="earliest",
        fetch_max_wait_ms=50,
        max_partition_fetch_bytes=8 * 2**20,
    )
    try:
        await consumer.start()
        consumer.assign([store])
        while await consumer.position(store) < end:
            for record in (await consumer.getmany(timeout_ms=20)).get(store, ()):
                if record.value is None:
                    latest.pop(record.key, None)
                else:
                    latest[record.key] = record.value
        first = (await consumer.beginning_offsets([source]))[source]
        last = (await consumer.end_offsets([source]))[source]
        return parse(latest), range(first, last + 1)
    finally:
        await consumer.stop()
