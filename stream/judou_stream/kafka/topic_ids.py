"""A topic's id, which differs from that of any earlier topic of the same name. aiokafka has no request for it."""

from base64 import urlsafe_b64encode

from aiokafka.errors import NoError, TopicAuthorizationFailedError, UnknownTopicOrPartitionError, for_code
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v4, MetadataResponse_v4
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema, UnsignedVarInt32

from judou_stream.kafka.connections import Client

_METADATA = 3  # the request's number in Kafka's protocol
_TEXT = CompactString("utf-8")
_ID = (("id_high", Int64), ("id_low", Int64))
_BROKER = (("node_id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT))


class _Response10(Response):  # type: ignore[misc]
    """Only as far as the first topic's id: its partitions would be slow to decode."""

    API_KEY, API_VERSION = _METADATA, 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(Schema(*_BROKER, tagged_fields=()))),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        ("topic_count", UnsignedVarInt32),
        ("error_code", Int16),
        ("name", _TEXT),
        *_ID,
    )


class _Request10(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE = _METADATA, 10, _Response10
    SCHEMA = Schema(
        ("topics", CompactArray(Schema(*_ID, ("name", _TEXT), tagged_fields=()))),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        tagged_fields=(),
    )


class _IdRequest(Request[MetadataRequest_v4 | _Request10]):  # type: ignore[misc]
    API_KEY = _METADATA

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def build(self, version: type[RequestStruct]) -> RequestStruct:
        if version is _Request10:
            return version([(0, 0, self._topic)], False, False, False)
        return version([self._topic], False)


async def topic_id(client: Client, topic: str) -> str:
    """As Kafka's tools print it, or empty if the broker gives none. Raises if the topic is not there."""
    response = await client.ask_any(_IdRequest(topic))
    too_old = isinstance(response, MetadataResponse_v4)
    error = for_code(response.topics[0][0] if too_old else response.error_code)
    if error is UnknownTopicOrPartitionError:
        raise error(f"the topic {topic} does not exist")
    if error is TopicAuthorizationFailedError:
        raise error(f"no ACL allows the use of the topic {topic}")
    if error is not NoError:
        raise error(topic)
    if too_old or not (response.id_high or response.id_low):
        return ""
    raw = b"".join(map(Int64.encode, (response.id_high, response.id_low)))
    return urlsafe_b64encode(raw).decode().rstrip("=")


def differ(one: str, other: str) -> bool:
    """Whether two ids are known to be those of different topics."""
    return bool(one and other) and one != other
