"""What the agent does with each poll: follow the assignment, run the model, and hand each partition its changes."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from aiokafka.structs import OffsetAndMetadata

from judou.engine.stepper import Stepper
from judou_stream.kafka import metrics
from judou_stream.kafka.bookmarks import bookmark_of
from judou_stream.kafka.cluster import check_partitions
from judou_stream.kafka.detours import work_for
from judou_stream.kafka.drafts import Drafter
from judou_stream.kafka.owner import Owner, Shared
from judou_stream.kafka.partition import Changes, Partition
from judou_stream.kafka.polls import FIRST_RECORDS, Fetched, Poll, next_limit
from judou_stream.runner import run_together
from judou_stream.settings import Settings

_PROGRESS_SECONDS = 0.5  # between looks at whether the model is still stepping
_SLICE_SECONDS = 0.025  # that long segments get after each poll, or this share of the poll's time if that is more:
_SLICE_SHARE = 0.25
_FRESH_MS = 5000  # since a partition was last read, for it to count as being read


class Agent:
    """Polls are handled one at a time. The partitions' owners commit while the model works on the next."""

    def __init__(self, settings: Settings, counts: dict[str, int], stepper: Stepper, drafter: Drafter) -> None:
        self._shared = Shared(settings, counts, stepper, drafter, self._discard, self.fail)
        self._model_thread = ThreadPoolExecutor(1, "model")
        self._rebalances = 0
        self._closing = False
        self.owners: dict[int, Owner] = {}
        self.worked_at = time.monotonic()  # when it last read input, or found that there was none
        self.unread: set[int] | None = None  # partitions that are not being read; None before the first poll
        self.poll_records = FIRST_RECORDS
        self.failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()

    @property
    def is_busy(self) -> bool:
        return any(owner.partition.detours.by_session for owner in self.owners.values() if owner.partition)

    def offsets(self) -> dict[int, int]:
        return {n: offset for n, owner in self.owners.items() if (offset := owner.wanted_offset) is not None}

    def bookmarks(self) -> dict[int, OffsetAndMetadata]:
        settings = self._shared.settings
        return {n: bookmark_of(owner.committed, settings) for n, owner in self.owners.items() if owner.committed}

    def fail(self, error: BaseException) -> None:
        """From now on no input is heard. What the model had finished may still be committed."""
        if not self.failure.done():
            self.failure.set_result(error)

    async def handle(self, poll: Poll) -> None:
        if self.failure.done() or self._closing:
            return
        settings, counts = self._shared.settings, self._shared.counts
        if poll.partition_count:
            check_partitions(settings, poll.partition_count, counts[settings.state_topic])
        self._follow_assignment(poll)
        offsets = self.offsets()
        fetched = {number: found for number, found in poll.fetched.items() if offsets.get(number) == found.start}
        self._note_reading(fetched)
        partitions = [owner.partition for owner in self.owners.values() if owner.partition]
        for partition, changes in zip(partitions, await self._run_model(partitions, fetched), strict=True):
            self.owners[partition.number].submit(partition, changes)
        records = sum(len(found.records) for found in fetched.values())
        if records or not self.unread:
            self.worked_at = time.monotonic()
        if records:
            metrics.BATCH.observe(records)
        metrics.LAG.set(sum(owner.lag for owner in self.owners.values()))
        metrics.PARTITIONS.set(len(fetched))
        metrics.OPEN_SESSIONS.set(sum(partition.runner.table.open_sessions for partition in partitions))

    async def close(self) -> None:
        """Save what is unsaved."""
        self._closing = True
        await asyncio.gather(*(owner.leave() for owner in self.owners.values()))
        self._model_thread.shutdown(wait=False)

    def _follow_assignment(self, poll: Poll) -> None:
        """A partition that stays through a rebalance keeps its caches. If another worker had it in between, this
        one's writer is fenced, so its next commit fails and the partition is restored."""
        for number in self.owners.keys() - poll.assigned:
            self.owners.pop(number).abandon()
        for number in poll.assigned - self.owners.keys():
            self.owners[number] = Owner(number, self._shared)
        for number in poll.out_of_range:
            self.owners[number].doubt("the input no longer holds its next offset")
        if poll.rebalances != self._rebalances:
            self._rebalances = poll.rebalances
            for owner in self.owners.values():
                if owner.partition:
                    owner.partition.restart_quiet()

    def _note_reading(self, fetched: dict[int, Fetched]) -> None:
        """One fetch of a backlog may bring minutes of work, so records count as well as the broker's answers."""
        now_ms = int(time.time() * 1000)
        for number, found in fetched.items():
            owner = self.owners[number]
            owner.lag, owner.read_at_ms = found.lag, now_ms if found.records else max(found.at_ms, owner.read_at_ms)
        self.unread = {number for number, owner in self.owners.items() if now_ms - owner.read_at_ms > _FRESH_MS}

    def _discard(self, partition: Partition) -> None:
        if not self._closing:
            self._model_thread.submit(partition.release)

    async def _run_model(self, partitions: list[Partition], fetched: dict[int, Fetched]) -> list[Changes]:
        """However long a poll takes, the worker has not stalled while the model keeps stepping."""
        stepper = self._shared.stepper
        began, steps = time.monotonic(), stepper.steps
        work = asyncio.get_running_loop().run_in_executor(self._model_thread, punctuate, partitions, fetched)
        while not (await asyncio.wait([work], timeout=_PROGRESS_SECONDS))[0]:
            if steps != stepper.steps:
                steps, self.worked_at = stepper.steps, time.monotonic()
        if records := sum(len(found.records) for found in fetched.values()):
            self.poll_records = next_limit(self.poll_records, records, time.monotonic() - began)
        return work.result()


def punctuate(partitions: list[Partition], fetched: dict[int, Fetched]) -> list[Changes]:
    """Runs on the model's thread. Sessions are batched across partitions."""
    began = time.monotonic()
    for partition in partitions:
        if partition.number in fetched:
            partition.receive(fetched[partition.number])
    run_together([partition.runner for partition in partitions])
    seconds = max(_SLICE_SECONDS, _SLICE_SHARE * (time.monotonic() - began))
    work_for(seconds, [partition.detours for partition in partitions])
    return [partition.take_changes() for partition in partitions]
