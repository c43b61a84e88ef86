"""The settings of the engine. Each one's description is also its help on the command line."""

from collections.abc import Sequence
from os import PathLike
from typing import Annotated, Any, Literal, TypedDict, get_args, get_origin

from msgspec import Meta, Struct, ValidationError, convert

from judou.errors import JudouError

MAX_LOOKAHEAD = 16
ALL_MARKS = "，。？！、：；“”《》"


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: Annotated[str, Meta(description="a model folder, or `accurate` to have a BERT review the shipped model")] = (
        ""
    )
    bert: Annotated[str, Meta(description="a folder with the files of `accurate`'s BERT, in place of the hub")] = ""
    device: Annotated[Literal["auto", "cpu", "cuda"], Meta(description="auto is CUDA if torch sees a GPU")] = "auto"
    precision: Annotated[
        Literal["fast", "fp32"], Meta(description="fast is int8 on a CPU and fp16 on CUDA; fp32 needs torch")
    ] = "fast"
    threads: Annotated[int, Meta(ge=1, le=256, description="CPU threads for the model")] = 1
    cache_mb: Annotated[int, Meta(ge=1, le=2**20, description="memory for sessions' caches")] = 1024
    lookahead_tokens: Annotated[
        int, Meta(ge=1, le=MAX_LOOKAHEAD, description="the most tokens to hear after a token before its label is fixed")
    ] = 8
    max_sentence_tokens: Annotated[int, Meta(ge=4, le=1000, description="a sentence is closed at this length")] = 150
    unit: Annotated[
        Literal["sentence", "clause"], Meta(description="publish whole sentences, or the text up to every mark")
    ] = "sentence"
    numbers: Annotated[
        Literal["keep", "digits"], Meta(description="digits writes spoken numbers, dates, times and percentages so")
    ] = "keep"
    fillers: Annotated[Literal["keep", "drop"], Meta(description="drop leaves out hesitation sounds and stutters")] = (
        "keep"
    )
    existing_marks: Annotated[
        Literal["keep", "redo"], Meta(description="keep the input's marks, or drop them and predict anew")
    ] = "keep"
    marks: Annotated[
        str, Meta(pattern=f"^[{ALL_MARKS}]*\\Z", description="the marks that may be inserted, which must include 。")
    ] = ALL_MARKS
    protected_phrases: Annotated[
        tuple[str, ...], Meta(description="a name or phrase that no mark may split; the flag can be repeated")
    ] = ()
    respell_phrases: Annotated[
        bool, Meta(description="write each protected phrase as it is given, whatever its case and spaces in the input")
    ] = False
    short_quiet_ms: Annotated[int, Meta(ge=1, description="quiet that closes a sentence if it looks complete")] = 1000
    long_quiet_ms: Annotated[int, Meta(ge=1, description="quiet that closes any sentence")] = 30_000
    session_idle_ms: Annotated[int, Meta(ge=1, description="time with no segment that ends a session")] = 600_000
    max_sessions: Annotated[int, Meta(ge=1, description="open sessions, beyond which the idlest is ended")] = 100_000
    drafts: Annotated[bool, Meta(description="publish guesses at the text that is not yet a sentence")] = False
    draft_interval_ms: Annotated[int, Meta(ge=0, description="the least time between a session's drafts")] = 200
    end_records: Annotated[bool, Meta(description="publish a record when a session has ended")] = False
    word_times: Annotated[bool, Meta(description="list `words` even where their times are only interpolated")] = False

    def __post_init__(self) -> None:
        if "。" not in self.marks:
            raise ValueError("`marks` must include 。, since every sentence needs a closing mark")


class OptionValues(TypedDict, total=False):
    """The options as keyword arguments, so that an editor can complete and check them."""

    bert: str | PathLike[str]
    device: Literal["auto", "cpu", "cuda"]
    precision: Literal["fast", "fp32"]
    threads: int
    cache_mb: int
    lookahead_tokens: int
    max_sentence_tokens: int
    unit: Literal["sentence", "clause"]
    numbers: Literal["keep", "digits"]
    fillers: Literal["keep", "drop"]
    existing_marks: Literal["keep", "redo"]
    marks: str
    protected_phrases: Sequence[str]
    respell_phrases: bool
    short_quiet_ms: int
    long_quiet_ms: int
    session_idle_ms: int
    max_sessions: int
    drafts: bool
    draft_interval_ms: int
    end_records: bool
    word_times: bool


def read_setting(value: object, hint: Any, where: str, *, strict: bool) -> Any:
    """The value as the type that a setting's `hint` gives. Unless it is `strict`, a string may spell a number."""
    try:
        return convert(value, hint, strict=strict)
    except ValidationError as error:
        kind = get_args(hint)[0]
        choices = [choice for choice in get_args(kind) if choice] if get_origin(kind) is Literal else []
        if kind is bool:
            choices = ["true", "false"]
        advice = f": choose from {', '.join(choices)}" if choices else ""
        is_empty = isinstance(value, str) and not value
        raise JudouError(f"{where}{' is empty' if is_empty else ''}: {error}{advice}") from error
