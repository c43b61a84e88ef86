"""Every setting, from a TOML file, then JUDOU_* variables, then flags."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from judou.errors import JudouError
from judou.options import Options, read_setting
from judou_stream.intake.formats import FormatName

PREFIX = "JUDOU_"
STATE_SUFFIX = ".state"
#: Kubernetes tells every pod where each Service is, in variables that start with the Service's name.
_SERVICE_LINK = re.compile(
    r"""
    \w+_SERVICE_(HOST|PORT\w*)=          # JUDOU_SERVICE_HOST=10.0.0.1
    | \w+_PORT_\d+_(TCP|UDP|SCTP)\w*=    # JUDOU_PORT_6066_TCP_ADDR=10.0.0.1
    | \w+_PORT=(tcp|udp|sctp)://         # JUDOU_PORT=tcp://10.0.0.1:6066
    """,
    re.VERBOSE,
)
_NAME = r"^[A-Za-z0-9._-]{1,200}\Z"


class Settings(Options, frozen=True, kw_only=True):
    broker: Annotated[str, Meta(description="HOST:PORT, or several with commas between")] = "localhost:9092"
    codec: Annotated[Literal["msgpack", "json"], Meta(description="of the values on every topic")] = "msgpack"
    format: Annotated[FormatName, Meta(description="whose messages the input holds")] = "judou"
    keep_end_marks: Annotated[
        bool, Meta(description="keep the mark that a recogniser puts at a segment's end, which is otherwise redone")
    ] = False
    segments_topic: Annotated[str, Meta(pattern=_NAME, description="the input")] = "asr.segments"
    sentences_topic: Annotated[str, Meta(pattern=_NAME, description="the output")] = "asr.sentences"
    drafts_topic: Annotated[str, Meta(pattern=_NAME, description="for drafts")] = "asr.drafts"
    rejected_topic: Annotated[str, Meta(pattern=_NAME, description="for bad input, with the cause")] = "asr.rejected"
    group: Annotated[
        str, Meta(pattern=_NAME, description="the workers' consumer group; their state is in the topic GROUP.state")
    ] = "judou"
    partitions: Annotated[
        int, Meta(ge=0, le=10_000, description="of the input topic; 0 takes it as it is, or creates it with 4")
    ] = 0
    replication: Annotated[
        int, Meta(ge=0, le=100, description="of new topics; 0 is 3, or one for each broker if fewer")
    ] = 0
    session_timeout_ms: Annotated[
        int, Meta(ge=1000, le=300_000, description="silence after which a worker's partitions go to the others")
    ] = 8000
    stall_ms: Annotated[int, Meta(ge=1000, description="time without progress after which a worker exits")] = 120_000
    accept_loss: Annotated[
        int, Meta(ge=0, description="go on, once, after the loss that a worker refused; its message gives the number")
    ] = 0
    skip_lost_input: Annotated[
        bool, Meta(description="like accept_loss, but only for deleted input, and only once in a group's life")
    ] = False
    tls: Annotated[bool, Meta(description="connect to the broker over TLS")] = False
    tls_ca_file: Annotated[str, Meta(description="certificates to trust, in place of the system's; implies tls")] = ""
    tls_cert_file: Annotated[str, Meta(description="a client certificate, as PEM; implies tls")] = ""
    tls_key_file: Annotated[str, Meta(description="its key, if that is in a file of its own")] = ""
    tls_key_password: Annotated[
        str, Meta(description="of an encrypted key; from the file or the environment only, never a flag")
    ] = ""
    sasl_mechanism: Annotated[
        Literal["", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], Meta(description="how to log in to the broker")
    ] = ""
    sasl_username: Annotated[str, Meta(description="the name to log in with")] = ""
    sasl_password: Annotated[str, Meta(description="from the file or the environment only, never a flag")] = ""
    web: Annotated[bool, Meta(description="serve the live page, which turns drafts on")] = False
    http_host: Annotated[str, Meta(description="where the API, /healthz, /readyz and /metrics listen")] = "127.0.0.1"
    http_port: Annotated[
        int, Meta(ge=-1, le=65535, description="their port; -1 is 6066 or else any free one, and 0 turns them off")
    ] = -1
    api_token: Annotated[
        str, Meta(description="what the API's clients must present; from the file or the environment, never a flag")
    ] = ""
    api_origins: Annotated[
        tuple[str, ...], Meta(description="a web origin whose pages may call the API; the flag can be repeated")
    ] = ()
    api_max_connections: Annotated[int, Meta(ge=1, description="sockets and requests that the API serves at once")] = (
        1024
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if "://" in self.broker:
            raise ValueError("broker takes HOST:PORT, with no PLAINTEXT:// or other scheme; for SSL://, set tls")
        if self.web and not self.http_port:
            raise ValueError("the live page needs an http_port")
        topics = [self.segments_topic, self.sentences_topic, self.drafts_topic, self.rejected_topic, self.state_topic]
        if len(set(topics)) < len(topics):
            raise ValueError("each topic needs a name of its own")
        if bool(self.sasl_mechanism) != bool(self.sasl_username) or bool(self.sasl_username) != bool(
            self.sasl_password
        ):
            raise ValueError("sasl_mechanism, sasl_username and sasl_password go together")

    def __repr__(self) -> str:
        return f"Settings(broker={self.broker!r}, ...)"  # never the password

    @property
    def state_topic(self) -> str:
        return self.group + STATE_SUFFIX

    @property
    def engine_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Options.__struct_fields__}


def load_settings(file: Path | None, environment: Mapping[str, str], flags: Mapping[str, Any]) -> Settings:
    """Later sources win. An unknown name or a bad value is an error that says where it stood."""
    layers: list[tuple[str, Mapping[str, Any]]] = []
    if file:
        try:
            layers.append(("file", tomllib.loads(file.read_text("utf-8-sig"))))
        except ValueError as error:
            raise JudouError(f"{file}: {error}") from error
    variables = {
        name.removeprefix(PREFIX).lower(): value
        for name, value in environment.items()
        if name.startswith(PREFIX) and not _SERVICE_LINK.match(f"{name}={value}")
    }
    layers += [("variable", variables), ("flag", flags)]
    kinds = {field.name: field.type for field in msgspec.structs.fields(Settings)}
    values: dict[str, Any] = {}
    for origin, layer in layers:
        for name, value in layer.items():
            where = {"variable": PREFIX + name.upper(), "flag": flag_of(name)}.get(origin) or f"{file}: {name}"
            if name not in kinds:
                raise JudouError(f"{where} is not a setting")
            if origin == "variable" and isinstance(getattr(Settings(), name), tuple):
                value = re.split("[,，]", value)
            values[name] = read_setting(value, kinds[name], where, strict=False)
    if values.get("web"):
        values["drafts"] = True
    try:
        return Settings(**values)
    except ValueError as error:
        raise JudouError(str(error)) from error


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
