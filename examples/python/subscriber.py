"""Print sentences as JSON Lines: python subscriber.py BROKER [TOPIC] [COUNT]"""

import json
import sys
import uuid

import msgspec
from confluent_kafka import Consumer


def main(broker: str, topic: str = "asr.sentences", count: str = "inf") -> None:
    consumer = Consumer(
        {
            "bootstrap.servers": broker,
            "group.id": f"example-{uuid.uuid4()}",
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",  # without it, sentences of aborted transactions show as repeats
        }
    )
    consumer.subscribe([topic])
    left = float(count)
    while left > 0:
        message = consumer.poll(1)
        if message and message.error():
            print(message.error(), file=sys.stderr)
        elif message:
            print(json.dumps(msgspec.msgpack.decode(message.value()), ensure_ascii=False), flush=True)
            left -= 1
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
