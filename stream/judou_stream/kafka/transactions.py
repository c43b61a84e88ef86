"""Transactions, in the order of their steps. Exactly-once delivery rests on this file."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import IllegalOperation, KafkaError
from aiokafka.structs import OffsetAndMetadata

from judou_stream.kafka.connections import Client, Producer, client_options
from judou_stream.kafka.state import CLAIM_KEY
from judou_stream.kafka.topic_ids import differ, topic_id
from judou_stream.settings import Settings

type Record = tuple[bytes | None, bytes | None]  # key and value
#: Records by topic and partition.
type Writes = dict[tuple[str, int], list[Record]]

_BATCH_BYTES = 256 * 1024
_TRANSACTION_SECONDS = 30


def new_producer(settings: Settings, **options: Any) -> Producer:
    return Producer(**client_options(settings), max_batch_size=_BATCH_BYTES, **options)


class Writer:
    """The one writer of an input partition's results.

    Starting it fences any earlier writer of that partition and settles that one's last transaction. So the state that
    is read after `start` is exactly the state behind the published sentences.
    """

    def __init__(self, settings: Settings, partition: int) -> None:
        self._settings, self._partition = settings, partition
        self._producer = new_producer(
            settings,
            transactional_id=f"{settings.group}.{partition}",
            transaction_timeout_ms=1000 * _TRANSACTION_SECONDS,
            retry_backoff_ms=10,
        )
        self.client: Client = self._producer.client
        self.topic_id = self.state_id = ""  # of the input and the state topic, as they were at the start

    async def start(self) -> int:
        """Returns the offset at which the partition's state ends.

        That is learnt by a write, since a broker that has lost its lead unawares would tell a reader of an earlier end.
        """
        settings, producer = self._settings, self._producer
        async with asyncio.timeout(_TRANSACTION_SECONDS):
            await producer.start()
            self.topic_id = await topic_id(self.client, settings.segments_topic)
            self.state_id = await topic_id(self.client, settings.state_topic)
            await producer.begin_transaction()
            claim = await producer.send_and_wait(settings.state_topic, None, CLAIM_KEY, self._partition)
            await producer.commit_transaction()
        return int(claim.offset)

    async def commit(self, writes: Writes, bookmark: OffsetAndMetadata | None = None) -> None:
        """Write sentences, rejects, changed sessions and the checkpoint, all or nothing.

        If this raises, the outcome is unknown: close the writer, and take the state from the broker again.
        """
        producer = self._producer
        async with asyncio.timeout(_TRANSACTION_SECONDS):
            await producer.begin_transaction()
            try:
                sends = (_write_in_order(producer, *place, records) for place, records in writes.items())
                await _finish(self._check_input(), *sends)  # aiokafka would commit even if a send had failed
                if bookmark:
                    source = TopicPartition(self._settings.segments_topic, self._partition)
                    await producer.send_offsets_to_transaction({source: bookmark}, self._settings.group)
                await producer.commit_transaction()
            except IllegalOperation as error:  # which is no KafkaError, and so would end the worker
                raise KafkaError("the transaction failed between two of its batches") from error

    async def close(self) -> None:
        """A transaction left open is aborted by the next writer's start."""
        await self._producer.stop()

    async def _check_input(self) -> None:
        """A fetch names its topic, so it reads on at the same offset in a new topic of that name."""
        source = self._settings.segments_topic
        if differ(self.topic_id, await topic_id(self.client, source)):
            raise KafkaError(f"the topic {source} was replaced")


async def _finish(*steps: Awaitable[None]) -> None:
    """Run the steps side by side, each to its end, and raise if any failed."""
    for outcome in await asyncio.gather(*steps, return_exceptions=True):
        if outcome:
            raise outcome


async def _write_in_order(producer: Producer, topic: str, partition: int, records: Iterable[Record]) -> None:
    batch = producer.create_batch()
    for key, value in records:
        while batch.append(key=key, value=value, timestamp=None) is None:
            await (await producer.send_batch(batch, topic, partition=partition))
            batch = producer.create_batch()
    if batch.record_count():
        await (await producer.send_batch(batch, topic, partition=partition))
