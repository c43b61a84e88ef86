"""Send JSON Lines segments from standard input: python producer.py BROKER [TOPIC]"""

import json
import sys

import msgspec
from confluent_kafka import KafkaError, Message, Producer


def main(broker: str, topic: str = "asr.segments") -> None:
    failures: list[KafkaError] = []

    def on_delivery(error: KafkaError | None, _: Message) -> None:
        if error:
            failures.append(error)

    # Idempotence keeps retries from repeating or reordering. murmur2 picks the same partitions as Java does.
    producer = Producer({"bootstrap.servers": broker, "enable.idempotence": True, "partitioner": "murmur2_random"})
    for line in sys.stdin.buffer:
        segment = json.loads(line)
        producer.produce(topic, msgspec.msgpack.encode(segment), segment["session_id"], on_delivery=on_delivery)
        producer.poll(0)
    if producer.flush(60) or failures:
        sys.exit(f"not all segments were sent: {failures[:1]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
