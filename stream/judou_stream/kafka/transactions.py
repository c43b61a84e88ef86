"""Transactions, in the order of their steps. Exactly-once delivery rests on this file."""

import asyncio
import contextlib
from collections.abc import Iterable
from typing import Any

from aiokafka import AIOKafkaProducer

from judou_stream.kafka.cluster import client_options
from judou_stream.settings import Settings

Record = tuple[bytes | None, bytes | None]  # key and value
#: Records by topic and partition.
Writes = dict[tuple[str, int], list[Record]]

_BATCH_BYTES = 256 * 1024
_TRANSACTION_SECONDS = 30


def new_producer(settings: Settings, **options: Any) -> AIOKafkaProducer:
    return AIOKafkaProducer(**client_options(settings), max_batch_size=_BATCH_BYTES, **options)


class Writer:
    """The one writer of an input partition's results.

    Starting it fences any earlier writer of that partition and settles that one's last transaction. So the state that
    is read after `start` is exactly the state behind the published sentences.
    """

    def __init__(self, settings: Settings, partition: int) -> None:
        self._producer = new_producer(
            settings,
            transactional_id=f"{settings.group}.{partition}",
            transaction_timeout_ms=1000 * _TRANSACTION_SECONDS,
            retry_backoff_ms=10,
        )

    async def start(self) -> None:
        await asyncio.wait_for(self._producer.start(), _TRANSACTION_SECONDS)

    async def commit(self, writes: Writes) -> None:
        """Write sentences, rejects, changed sessions and the checkpoint, all or nothing.

        If this raises, the outcome is unknown: close the writer, and take the state from the broker again.
        """
        async with asyncio.timeout(_TRANSACTION_SECONDS):
            await self._producer.begin_transaction()
            await write(self._producer, writes)  # aiokafka would commit even if a send had failed
            await self._producer.commit_transaction()

    async def close(self) -> None:
        """A transaction left open is aborted by the next writer's start."""
        await close(self._producer)


async def write(producer: AIOKafkaProducer, writes: Writes) -> None:
    """Returns when the broker has every record, and raises if it refused any."""
    sends = (_write_in_order(producer, topic, partition, records) for (topic, partition), records in writes.items())
    for outcome in await asyncio.gather(*sends, return_exceptions=True):
        if outcome:
            raise outcome


async def close(producer: AIOKafkaProducer) -> None:
    with contextlib.suppress(Exception):  # a fenced producer raises its last error again, and a cut-off one hangs
        await asyncio.wait_for(producer.stop(), 2)
    await producer.client.close()


async def _write_in_order(producer: AIOKafkaProducer, topic: str, partition: int, records: Iterable[Record]) -> None:
    batch = producer.create_batch()
    for key, value in records:
        while batch.append(key=key, value=value, timestamp=None) is None:
            await (await producer.send_batch(batch, topic, partition=partition))
            batch = producer.create_batch()
    if batch.record_count():
        await (await producer.send_batch(batch, topic, partition=partition))
