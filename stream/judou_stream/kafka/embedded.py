"""A throw-away broker inside this process."""

from collections.abc import Iterator
from contextlib import contextmanager

import confluent_kafka


@contextmanager
def embedded_broker() -> Iterator[str]:
    """Yields its address, on loopback. It is librdkafka's mock cluster: the real protocol, with nothing on disk."""
    host = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=10).brokers.values()
    yield f"{broker.host}:{broker.port}"
    del host  # the cluster lives as long as this client
