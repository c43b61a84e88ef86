"""A training recipe, read from TOML."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from judou.errors import JudouError
from judou.shape import Shape, Size

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A TOML table in which an unknown key is an error."""


class Source(Table, frozen=True):
    """Files that are drawn from as one. A window comes from a source with odds in proportion to its `weight`."""

    files: str
    weight: Positive = 1.0
    style: str = ""  # a named style keeps these files' conventions out of the model's default
    licensed: bool = True


class Data(Table, frozen=True):
    sources: tuple[Source, ...] = (Source("*"),)
    licensed_only: bool = False
    spelled_numbers: Share = 0.15  # documents whose digits are spelled out
    max_tokens: Annotated[int, msgspec.Meta(gt=100, le=60_000)] = 12_000
    max_ngrams: Size = 450_000
    min_count: Size = 8  # of a token or n-gram that gets a vector of its own
    pretrained_vectors: str = ""  # a BERT on the Hugging Face hub, or its folder, to start token vectors from


class Schedule(Table, frozen=True):
    minutes: Positive = 10.0
    max_steps: Annotated[int, msgspec.Meta(ge=0)] = 0  # 0 is no limit; training ends at whichever budget is spent first
    max_passes: Annotated[float, msgspec.Meta(ge=0)] = 0  # through the text; 0 is no limit
    batch_tokens: Size = 4096
    window: tuple[Size, Size] = (32, 128)
    matrix_rate: Positive = 0.008
    vector_rate: Positive = 0.003
    ngram_rate: Annotated[float, msgspec.Meta(ge=0)] = 0.01
    weight_decay: Share = 0.05
    dropout: Share = 0.1
    homophones: Share = 0.01  # characters swapped for one that sounds the same
    unstyled: Share = 0.25  # windows of a styled source that are shown as the default style
    report_minutes: Positive = 5.0
    seed: int = 1


class Recipe(Table, frozen=True):
    network: Shape = Shape()
    data: Data = Data()
    training: Schedule = Schedule()


#: Gentle and short, so that a little text adapts the model without wiping what it knows.
FINE_TUNING = Recipe(
    data=Data(min_count=3),
    training=Schedule(
        minutes=5, max_passes=4, batch_tokens=1024, matrix_rate=0.001, vector_rate=0.0007, weight_decay=0
    ),
)


def read_recipe(path: Path, defaults: Recipe) -> Recipe:
    """What the file leaves out comes from `defaults`."""
    try:
        tables = msgspec.to_builtins(defaults)
        for name, table in tomllib.loads(path.read_text("utf-8-sig")).items():
            tables[name] = tables.get(name, {}) | table if isinstance(table, dict) else table
        return msgspec.convert(tables, Recipe)
    except ValueError as error:
        raise JudouError(f"{path}: {error}") from error
