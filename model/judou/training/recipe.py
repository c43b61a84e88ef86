"""A training recipe, read from TOML."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from judou.errors import JudouError
from judou.model.shape import STREAMING, Count, Design, Shape, Size

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Optimiser = Literal["muon", "adam", "adadelta"]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A TOML table in which an unknown key is an error."""


class Source(Table, frozen=True):
    """Files that are drawn from as one. A window comes from a source with odds in proportion to its `weight`."""

    files: str
    weight: Positive = 1.0
    style: str = ""  # a named style keeps these files' conventions out of the model's default
    licensed: bool = True
    spliced: Share = 0.0  # of its windows, whose clauses take turns with another source's
    spoken: bool = True  # false for prose, which teaches neither silences nor stumbles
    teacher_weight: Annotated[float, msgspec.Meta(ge=0)] = 0  # unless it is 0, the weight when a BERT's adapter learns
    taught_by: str = ""  # a BERT of these files' language, where that is not `teacher.pretrained`'s


class Data(Table, frozen=True):
    sources: tuple[Source, ...] = (Source("*"),)
    licensed_only: bool = False
    spelled_numbers: Share = 0.15  # documents whose digits are spelled out
    max_tokens: Annotated[int, msgspec.Meta(gt=100, le=60_000)] = 12_000
    max_ngrams: Size = 450_000
    recount_ngrams: bool = False  # a fine-tune chooses its n-grams from this text, in place of keeping its base's
    min_count: Size = 8  # of a token or n-gram that gets a vector of its own
    pretrained_vectors: str = ""  # a BERT on the Hugging Face hub, or its folder, to start token vectors from


class Words(Table, frozen=True):
    """For a design whose tokens are words."""

    hanlp: str = "CLOSE_TOK_POS_NER_SRL_DEP_SDP_CON_ELECTRA_SMALL_ZH"  # a pretrained model's name, or a folder
    vectors: str = ""  # a file in word2vec's text format; with none, they are trained on the corpus


class Schedule(Table, frozen=True):
    minutes: Positive = 10.0
    max_steps: Count = 0  # 0 is no limit; training ends at whichever budget is spent first
    max_passes: Annotated[float, msgspec.Meta(ge=0)] = 0  # through the text; 0 is no limit
    batch_tokens: Size = 4096
    window: tuple[Size, Size] = (32, 128)
    optimiser: Optimiser = "muon"
    decay: Share = 0.7  # the last share of the budget, over which the rates fall to zero
    matrix_rate: Positive = 0.008
    vector_rate: Positive = 0.003
    ngram_rate: Annotated[float, msgspec.Meta(ge=0)] = 0.01
    weight_decay: Share = 0.05
    dropout: Share = 0.1
    homophones: Share = 0.01  # characters swapped for one that sounds the same
    stumbles: Share = 0.0  # spoken windows that are given hesitation sounds and stutters
    ngram_dropout: Share = 0.0  # n-grams that are shown as unknown, as many are in speech from elsewhere
    silences: Share = 0.0  # batches whose windows end in a silence, which teach whether a turn is over
    unstyled: Share = 0.25  # windows of a styled source that are shown as the default style
    report_minutes: Positive = 5.0
    seed: int = 1


class Teacher(Schedule, frozen=True):
    """How a BERT's adapter is trained, and how much it then teaches."""

    pretrained: str = "google-bert/bert-base-chinese"  # on the Hugging Face hub, or a folder
    frozen_layers: Count = 4
    rank: Size = 32
    exit_layers: Count = 0  # after so many, an adapter that has no exit is given one; 0 gives none
    share: Share = 0.0  # of the DABLSTM's marks that it learns from the BERT
    minutes: Positive = 50.0
    max_passes: Annotated[float, msgspec.Meta(ge=0)] = 3
    batch_tokens: Size = 1024
    window: tuple[Size, Size] = (32, 113)
    optimiser: Optimiser = "adam"
    decay: Share = 1.0
    matrix_rate: Positive = 9e-4
    vector_rate: Positive = 9e-4
    weight_decay: Share = 0.0
    dropout: Share = 0.0
    homophones: Share = 0.0
    report_minutes: Positive = 60.0


class Split(Table, frozen=True):
    """What is held out of the data when no dev text is given."""

    every: Annotated[int, msgspec.Meta(ge=2)] = 10  # one document in so many
    max_chars: Count = 50_000  # so that it is quick to score; 0 is no limit


class Finish(Table, frozen=True):
    """What is done to a fine-tuned DABLSTM once it has been trained."""

    base_share: Share = 0.0  # of its weights that are taken back from the model that it started from
    calibrate: bool = True  # fit how readily it places marks to the dev text


class Recipe(Table, frozen=True):
    network: Shape = Shape()
    design: Design = STREAMING
    data: Data = Data()
    words: Words = Words()
    split: Split = Split()
    training: Schedule = Schedule()
    finish: Finish = Finish()
    teacher: Teacher = Teacher()

    def __post_init__(self) -> None:
        if self.design.attention == "plain" and self.network.width % self.network.heads:
            raise ValueError("plain attention needs a `width` that `heads` divides")
        if self.teacher.share and (self.design.words or self.design.single_label):
            raise ValueError("a teacher labels characters with the four heads, so it cannot teach this design")


def fine_tuning(*, knows_silence: bool) -> Recipe:
    """Gentle and short, so that a little text adapts a model without wiping what it knows."""
    return Recipe(
        data=Data(min_count=3),
        training=Schedule(
            minutes=5,
            max_passes=4,
            batch_tokens=1024,
            matrix_rate=0.001,
            vector_rate=0.0007,
            weight_decay=0,
            silences=0.15 if knows_silence else 0.0,
        ),
        teacher=Teacher(minutes=30, max_passes=2, matrix_rate=4e-4, vector_rate=4e-4),
    )


def revised(recipe: Recipe, /, **changes: Any) -> Recipe:
    """The recipe with some keys of some tables changed."""
    tables = msgspec.to_builtins(recipe)
    for name, table in changes.items():
        plain = msgspec.to_builtins(table)
        tables[name] = tables.get(name, {}) | plain if isinstance(plain, dict) else plain
    return msgspec.convert(tables, Recipe)


def read_recipe(path: Path, defaults: Recipe) -> Recipe:
    """What the file leaves out comes from the file that it `extends`, and then from `defaults`."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
        if "extends" in tables:
            defaults = read_recipe(path.parent / str(tables.pop("extends")), defaults)
        return revised(defaults, **tables)
    except ValueError as error:
        raise JudouError(f"{path}: {error}") from error
    except RecursionError as error:
        raise JudouError(f"{path} extends itself") from error
