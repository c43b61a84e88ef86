"""Connections to the brokers, which one broker that hangs must not hold up.

aiokafka's client waits 40 s for such a broker, and meanwhile neither learns of new leaders nor connects to any other.
Importing this module puts `Client` in its place, inside aiokafka's producer, consumer and admin client.
"""

import asyncio
import random
import ssl
from collections import defaultdict
from collections.abc import Awaitable, Iterable
from typing import Any

import aiokafka.admin.client
import aiokafka.consumer.consumer
import aiokafka.producer.producer
import aiokafka.producer.sender
from aiokafka.client import AIOKafkaClient, ConnectionGroup
from aiokafka.cluster import ClusterMetadata
from aiokafka.conn import CloseReason
from aiokafka.errors import KafkaConnectionError, KafkaError
from aiokafka.protocol.metadata import MetadataRequest
from yarl import URL

from judou.errors import JudouError
from judou_stream.settings import Settings

_METADATA_MS = 2000  # between looks at which brokers are alive, and which lead
_CONNECT_SECONDS = 4
_STOP_SECONDS = 2
_ANSWER_SECONDS = 10  # for a question that any broker can answer at once
_NEXT_BROKER_SECONDS = 0.3  # after which such a question is put to another broker as well
_PAUSE_SECONDS = 0.05  # between looks that aiokafka forces, which it does in a loop while a leader is missing
_LINE_END = "\r\n"  # which a secret that was made from a file often has

type NodeId = int | str  # an address from the settings has a name, since its broker's number is not yet known
#: The addresses last heard of through each `broker` setting, since those in the setting itself may all be down.
_heard_of: dict[tuple[str, ...], list[str]] = defaultdict(list)


def client_options(settings: Settings) -> dict[str, Any]:
    """The arguments that every aiokafka client takes."""
    options: dict[str, Any] = {
        "bootstrap_servers": settings.broker.replace(" ", "").split(","),
        "client_id": "judou",
        "metadata_max_age_ms": _METADATA_MS,
    }
    secure = settings.tls or settings.tls_ca_file or settings.tls_cert_file
    if secure:
        options["ssl_context"] = _tls_context(settings)
    if settings.sasl_mechanism:
        options["sasl_mechanism"], options["sasl_plain_username"] = settings.sasl_mechanism, settings.sasl_username
        options["sasl_plain_password"] = settings.sasl_password.rstrip(_LINE_END)
    transport = "SSL" if secure else "PLAINTEXT"
    options["security_protocol"] = f"SASL_{transport}" if settings.sasl_mechanism else transport
    return options


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file or None)
    except OSError as error:
        raise JudouError(f"cannot load tls_ca_file: {error}") from error
    if settings.tls_cert_file:
        password = settings.tls_key_password.rstrip(_LINE_END)  # even an empty one keeps OpenSSL from prompting
        try:
            context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file or None, password)
        except OSError as error:
            raise JudouError(
                f"cannot load tls_cert_file or tls_key_file; an encrypted key needs tls_key_password: {error}"
            ) from error
    return context


def report_stray(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """An event loop's exception handler. aiokafka sets one failure on many futures: the awaited one reports it."""
    if not isinstance(context.get("exception"), KafkaError | TimeoutError):
        loop.default_exception_handler(context)


class Client(AIOKafkaClient):  # type: ignore[misc]
    """Asks whichever broker answers, and hangs up on one as soon as the cluster has given it up."""

    def __init__(self, *, bootstrap_servers: list[str], **options: Any) -> None:
        super().__init__(bootstrap_servers=bootstrap_servers, **options)
        self._addresses = _heard_of[tuple(bootstrap_servers)]
        self.cluster = ClusterMetadata(bootstrap_servers=sorted({*bootstrap_servers, *self._addresses}))
        self._first_nodes: list[NodeId] = [broker.nodeId for broker in self.cluster.brokers()]
        self._answering: NodeId | None = None  # the last broker to answer
        self._connecting: dict[tuple[NodeId, int], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._looked_for: set[str] | None = None
        self._closed = False

    async def bootstrap(self) -> None:
        await self._look(self.cluster, [])
        self._sync_task = asyncio.create_task(self._md_synchronizer())

    async def close(self) -> None:
        """Whatever still uses the client is cancelled, or a producer that was given up would retry for ever."""
        self._closed = True
        await super().close()
        if self._md_update_fut:
            self._md_update_fut.cancel()

    def force_metadata_update(self) -> Any:
        update = super().force_metadata_update()
        if self._closed:
            update.cancel()
        return update

    async def ask_any(self, request: Any) -> Any:
        """The first answer to a request that any broker can serve."""
        brokers = [broker.nodeId for broker in self.cluster.brokers()]
        random.shuffle(brokers)
        brokers.sort(key=lambda node: node != self._answering)
        untried = iter(dict.fromkeys([*brokers, *self._first_nodes]))
        asked: dict[asyncio.Task[Any], NodeId] = {}
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                while (node := next(untried, None)) is not None or asked:
                    if node is not None:
                        asked[asyncio.create_task(self.send(node, request))] = node
                    done, _ = await asyncio.wait(asked, timeout=_NEXT_BROKER_SECONDS, return_when="FIRST_COMPLETED")
                    for task in done:
                        node = asked.pop(task)
                        if not isinstance(task.exception(), KafkaError):
                            self._answering = node
                            return task.result()
        except TimeoutError:
            pass
        finally:
            for task in asked:
                task.cancel()
        raise KafkaConnectionError("no broker answers")

    async def check_advertised(self) -> None:
        """A broker in a container often answers at one address, and tells its clients to use another."""
        await self.ask_any(MetadataRequest([]))
        if self._answering in self._first_nodes:
            reached = await asyncio.gather(*(self.ready(broker.nodeId) for broker in self.cluster.brokers()))
            if not any(reached):
                raise JudouError(
                    f"cannot reach a Kafka broker at {','.join(self._addresses)}, where the cluster says that its "
                    "brokers are: check their advertised.listeners"
                )

    def get_random_node(self) -> Any:
        """aiokafka asks this one for coordinators, and the like."""
        known = self._answering is not None and self.cluster.broker_metadata(self._answering)
        return self._answering if known else super().get_random_node()

    async def _metadata_update(self, cluster_metadata: ClusterMetadata, topics: set[str] | None) -> bool:
        if topics == self._looked_for:
            await asyncio.sleep(_PAUSE_SECONDS)
        self._looked_for = topics and set(topics)
        try:
            await self._look(cluster_metadata, topics)
        except KafkaError:
            return False
        return True

    async def _look(self, cluster: ClusterMetadata, topics: Iterable[str] | None) -> None:
        """Requests that wait for a broker that is gone fail here, and aiokafka sends them to the new leaders."""
        self._answering = None  # never stay with one broker, which may be cut off from the others
        # A topic that a broker made by itself would have the wrong partitions, and hide that one was deleted.
        request = MetadataRequest(None if topics is None else list(topics), allow_auto_topic_creation=False)
        cluster.update_metadata(await self.ask_any(request))
        alive = {broker.nodeId: broker for broker in cluster.brokers()}
        self._addresses[:] = [URL.build(host=broker.host, port=broker.port).raw_authority for broker in alive.values()]
        for (node, _), connection in list(self._conns.items()):
            if node not in alive and node != self._answering:
                connection.close(reason=CloseReason.SHUTDOWN)

    @property
    def _get_conn_lock(self) -> asyncio.Lock:
        return asyncio.Lock()  # each connection has a lock of its own instead

    async def _get_conn(self, node_id: NodeId, *, group: int = ConnectionGroup.DEFAULT) -> Any:
        if self._closed:
            raise asyncio.CancelledError
        if (connection := self._conns.get((node_id, group))) and connection.connected():
            return connection
        try:
            async with asyncio.timeout(_CONNECT_SECONDS), self._connecting[node_id, group]:
                return await super()._get_conn(node_id, group=group)
        except TimeoutError:
            return None


class Consumer(aiokafka.AIOKafkaConsumer):  # type: ignore[misc]
    async def stop(self) -> None:
        await _stop_quietly(super().stop())
        await self._client.close()


class Producer(aiokafka.AIOKafkaProducer):  # type: ignore[misc]
    async def stop(self) -> None:
        """It gives up what it has not sent."""
        self._closed = True
        await self.client.close()
        await _stop_quietly(self._sender.close())

    def _partition(self, topic: str, partition: int | None, *record: object) -> Any:
        """aiokafka only asserts this."""
        if partition is not None and partition not in self.client.cluster.partitions_for_topic(topic):
            raise JudouError(f"{topic} was deleted and created again with fewer partitions")
        return super()._partition(topic, partition, *record)


async def _stop_quietly(stop: Awaitable[None]) -> None:
    """As it stops, aiokafka raises its last error again, lets out its own tasks' cancellation, or hangs."""
    await asyncio.gather(asyncio.wait_for(stop, _STOP_SECONDS), return_exceptions=True)


for _module in (aiokafka.admin.client, aiokafka.consumer.consumer, aiokafka.producer.producer):
    _module.AIOKafkaClient = Client
# A transaction cannot begin until the broker has written the last one's markers, which takes a few milliseconds.
# aiokafka would wait 20 before each new try.
aiokafka.producer.sender.BACKOFF_OVERRIDE = 0.003
