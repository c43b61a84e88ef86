"""The error that judou raises for a cause that its user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class JudouError(ValueError):
    """Bad input, a bad setting or a missing part. The message names the cause."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise JudouError(f"{purpose} needs {error.name}: run `pip install '.[{extra}]'` in judou's folder") from error
