"""Run a command that talks to Kafka."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from aiokafka.errors import KafkaError

from judou.errors import JudouError


def run(job: Coroutine[Any, Any, None]) -> None:
    try:
        with asyncio.Runner() as runner:
            runner.get_loop().set_exception_handler(_report_stray)
            runner.run(job)
    except KafkaError as error:
        raise JudouError(f"Kafka: {error}") from error
    except TimeoutError as error:
        raise JudouError("Kafka: the broker did not answer in time") from error


def _report_stray(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """aiokafka sets one failure on many futures. The one that is awaited reports it."""
    if not isinstance(context.get("exception"), KafkaError):
        loop.default_exception_handler(context)
