"""What an adapter is, and what it may remember."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import msgspec

from judou.errors import JudouError
from judou.records import Segment

type Message = dict[str, Any]
Number = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]  # a time; some recognisers send -1 for none


class Notes(msgspec.Struct, omit_defaults=True):
    """All that is remembered of a session between its messages. It is stored, so fields are only ever added."""

    offset_ms: int = 0  # where the next clip starts
    standing: Segment | None = None  # the last partial, until a final replaces it
    published: str = ""  # what has been made final of a partial, which the recogniser may yet send again
    unmarked: str = ""  # the end of the last final text, if it was a number whose mark was taken off
    failed: bool = False  # the recogniser gave up on its stream, so its next message is of another
    # FunASR's servers
    guess: str = ""  # what has been guessed since the last final text
    last_word: str = ""  # of the last delta, if it ended in Latin letters or digits
    deltas_say_final: bool | None = None
    names_speakers: bool = False
    # FunASR's snapshots
    taken: int = 0  # sentences, in what 0.2.0 stored
    taken_letters: int = 0
    opening: str = ""  # the first letters of the call
    partial_start_ms: int = 0
    slid_chars: int = 0  # of the guess, that came before the server's window
    # sherpa-onnx
    utterance: tuple[int, int] = (0, 0)  # its `segment`, and its `start_time` in ms
    sends_finals: bool = False
    heard_ms: int = 0  # where the last finished utterance ended
    in_word: bool = False  # whether that one may have stopped inside a Latin word
    growths: int = 0  # partials that only added to the one before
    revises: bool = False  # whether one has changed a word, or is likely to

    def publish_standing(self) -> None:
        if self.standing:
            text, self.standing = self.standing.text or "", None
            if not self.published.startswith(text):  # a partial may shrink
                self.published = text


class StreamFailedError(JudouError):
    """A recogniser reports that it has given up on a stream."""


class Adapter(NamedTuple):
    fits: Callable[[Message], bool]  # by its keys alone, so that a wrong --format can be told from a bad message
    read: Callable[[Message, Notes], list[Segment]]
    may_only_grow: bool = False  # whether its partials, as it is usually set up, never change a word


def speaker_name(label: str | int | None) -> str | None:
    return None if label is None else str(label)
