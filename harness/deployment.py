"""One set of topics on a broker, seen through librdkafka: a client that shares no code with the worker."""

import ctypes
import itertools
import uuid
from collections import defaultdict

import confluent_kafka
import msgspec
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

from harness.apache_kafka import client_options
from harness.commands import JUDOU, Background, wait_for
from harness.speech import spoken

KINDS = ("segments", "sentences", "drafts", "rejected")


class Deployment:
    def __init__(self, broker, folder, partitions=4):
        self.broker, self.folder, self.partitions = broker, folder, partitions
        self.group = uuid.uuid4().hex[:8]
        self.topics = {kind: f"{self.group}.{kind}" for kind in (*KINDS, "state")}
        self.env = {f"JUDOU_{kind.upper()}_TOPIC": self.topics[kind] for kind in KINDS}
        self.env |= {"JUDOU_BROKER": broker, "JUDOU_GROUP": self.group}
        self.client = client_options(broker)
        self.admin = AdminClient(self.client | {"socket.timeout.ms": 30_000})
        self.producer = self._new_producer()
        self._logs = (folder / f"worker-{self.group}-{n}.log" for n in itertools.count())
        self._open = []

    def create(self, *kinds, partitions=None, config=None, replicas=None):
        """`replicas` lists the brokers of each partition. By default the cluster places them."""
        layout = {"replica_assignment": replicas} if replicas else {}
        count = len(replicas) if replicas else partitions or self.partitions
        wanted = [NewTopic(self.topics[kind], count, config=config or {}, **layout) for kind in kinds]
        _finish(self.admin.create_topics(wanted))
        wait_for(lambda: all(map(self.describe, kinds)))

    def delete(self, *kinds):
        """The old producer goes first. It remembers sequence numbers, and would have the broker make the topic anew."""
        self.producer = self._new_producer()
        _finish(self.admin.delete_topics([self.topics[kind] for kind in kinds]))
        wait_for(lambda: not any(map(self.describe, kinds)))

    def delete_input(self, partition, before):
        """As retention does."""
        places = [confluent_kafka.TopicPartition(self.topics["segments"], partition, before)]
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(places))  # confluent-kafka 2.14 would free the list once too often
        _finish(self.admin.delete_records(places))

    def describe(self, kind):
        """The topic's partitions by number, or None if it does not exist."""
        topic = self.admin.list_topics(timeout=30).topics.get(self.topics[kind])
        return topic and topic.partitions

    def _new_producer(self):
        return confluent_kafka.Producer(self.client | {"enable.idempotence": True, "message.max.bytes": 2**21})

    def configure(self, kind, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", self.topics[kind], incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()

    def worker(self, *flags, env=None, launcher=JUDOU):
        worker = Background(next(self._logs), "serve", *flags, env=self.env | (env or {}), launcher=launcher)
        self._open.append(worker.kill)
        return worker

    def send(self, *segments, **options):
        for segment in segments:
            self.send_raw(segment["session_id"].encode(), msgspec.msgpack.encode(segment), flush=False, **options)
        assert self.producer.flush(60) == 0

    def send_raw(self, key, value, flush=True, **options):
        self.producer.produce(self.topics["segments"], value, key, **options)
        if flush:
            assert self.producer.flush(60) == 0

    def say(self, session_id, text, partition=0):
        """A whole session, on a partition of one's choice."""
        self.send_raw(session_id.encode(), msgspec.msgpack.encode({"text": text, "end": True}), partition=partition)

    def subscribe(self, kind="sentences", decode=msgspec.msgpack.decode):
        count = len(wait_for(lambda: self.describe(kind), what="the topic"))
        subscriber = Subscriber(self.client, self.topics[kind], count, decode)
        self._open.append(subscriber.consumer.close)
        return subscriber

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for close in self._open:
            close()


def _finish(futures):
    for future in futures.values():
        future.result()


class Subscriber:
    """A read_committed consumer that keeps all that it reads, with no filter."""

    def __init__(self, client, topic, partitions, decode):
        options = {"group.id": "unused", "isolation.level": "read_committed", "enable.auto.commit": False}
        self.consumer = confluent_kafka.Consumer(client | options | {"fetch.wait.max.ms": 50})
        start = confluent_kafka.OFFSET_BEGINNING
        self.consumer.assign([confluent_kafka.TopicPartition(topic, n, start) for n in range(partitions)])
        self.decode = decode
        self.records = []

    def poll(self, seconds=0.05):
        found = [self.decode(m.value()) for m in self.consumer.consume(10_000, seconds) if not m.error()]
        self.records += found
        return found

    def until(self, condition, seconds=60):
        wait_for(
            lambda: self.poll() is None or condition(self.records), seconds, lambda: f"more than {self.records[-5:]}"
        )
        return self.records

    def until_count(self, count):
        return self.until(lambda records: len(records) >= count)

    def until_ended(self, sessions, seconds=60):
        return self.until(lambda records: sum(r.get("reason") == "end" for r in records) >= sessions, seconds)


def delivery_faults(said, sentences):
    """What is wrong with the output, given each session's text. Empty if each came once, in order, with gapless seq."""
    heard = defaultdict(list)
    for sentence in sentences:
        heard[sentence["session_id"]].append(sentence)
    faults = [f"{session_id}: never spoke" for session_id in heard.keys() - said.keys()]
    for session_id, text in said.items():
        own = heard[session_id]
        if spoken("".join(sentence["text"] for sentence in own)) != spoken(text):
            faults.append(f"{session_id}: text was lost, repeated or reordered")
        if [sentence["seq"] for sentence in own] != list(range(len(own))) or len({s["epoch"] for s in own}) > 1:
            faults.append(f"{session_id}: seq has a gap or a repeat")
    return faults
