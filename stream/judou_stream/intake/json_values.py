"""Find the objects in JSON as it is saved: one a line, indented, in a list, or one after another."""

import json
import re
from collections.abc import Iterator, Sequence

from judou.files.lines import Line

MAX_VALUE_CHARS = 100_000_000

_EAGER_CHARS = 2**16  # a longer unfinished object is parsed again only when it has doubled, or the input pauses
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
_LONE_BRACE = re.compile(r"\{[ \t]*\n")
_parse = json.JSONDecoder().raw_decode


class JsonValues:
    """Each value comes as a `Line`, with the number of the line on which it starts.

    A line that is not JSON comes as it stands, to be refused as any bad record is. A broken indented object comes as
    a fault, and the rest of it is skipped. Either way the values after it are still found.
    """

    def __init__(self) -> None:
        self._parts: list[str] = []  # whole lines that are not yet used up, but for the start of the first
        self._chars = self._tried_chars = 0
        self._number = 0  # of the first of them
        self._indent = 0  # of the line on which the last value started
        self._open_lists = 0
        self._next_value: re.Pattern[str] | None = None  # while a broken object is skipped

    @property
    def is_idle(self) -> bool:
        """Whether the next line is free to be a value of its own."""
        return not (self._parts or self._next_value or self._open_lists)

    def feed(self, lines: Sequence[Line]) -> Iterator[Line]:
        """The values that these lines complete. No lines means that the input has paused."""
        if lines:
            if not self._parts:
                self._number = lines[0].number
            self._parts.append("".join(line.text + "\n" for line in lines))
            self._chars += len(self._parts[-1])
        has_doubled = self._chars >= min(2 * self._tried_chars, MAX_VALUE_CHARS)
        if self._chars > self._tried_chars and (self._tried_chars < _EAGER_CHARS or has_doubled or not lines):
            yield from self._split(ended=False)

    def finish(self) -> Iterator[Line]:
        yield from self._split(ended=True)
        if self._open_lists > 0:
            yield Line(self._number - 1, "", "the input stops here, inside a list")

    def _split(self, *, ended: bool) -> Iterator[Line]:
        text, place = "".join(self._parts), 0
        while (start := self._skip_to_value(text, place)) < len(text):
            self._number += text.count("\n", place, start)
            place = start
            found = self._value_at(text, start, ended)
            if not found:
                break
            value, place = found
            yield value
            self._number += text.count("\n", start, place)
        else:
            self._number += text.count("\n", place)
            place = len(text)
        rest = " " * self._indent + text[place:] if place < len(text) else ""
        self._parts = [rest] if rest else []
        self._chars = self._tried_chars = len(rest)

    def _skip_to_value(self, text: str, place: int) -> int:
        if self._next_value:
            found = self._next_value.search(text, place)
            if not found:
                return len(text)
            self._next_value, place = None, found.start()
        between = _BETWEEN_VALUES.match(text, place)
        assert between
        self._open_lists = max(self._open_lists + between[0].count("[") - between[0].count("]"), 0)
        if place == 0 or "\n" in between[0] or text[place - 1] == "\n":
            self._indent = len(between[0].rpartition("\n")[2])
        return between.end()

    def _value_at(self, text: str, start: int, ended: bool) -> tuple[Line, int] | None:
        """The value or fault that starts here, and the place after it. None if more lines may complete it."""
        cause = "it is nested too deeply, or holds too long a number"
        try:
            if text[start] == "{":
                stop = _parse(text, start)[1]
                return Line(self._number, text[start:stop]), stop
        except json.JSONDecodeError as error:
            number = self._number + text.count("\n", start, error.pos)
            cause = f"{error.msg.removesuffix(' at')} on line {number}"
            if error.pos >= len(text):
                if not ended and len(text) - start < MAX_VALUE_CHARS:
                    return None
                cause = "it never ends" if ended else f"it is over the limit of {MAX_VALUE_CHARS} characters"
        except ValueError, RecursionError:
            pass
        self._open_lists = 0  # one fault is enough
        stop = text.index("\n", start)
        if not _LONE_BRACE.match(text, start):
            return Line(self._number, text[start:stop]), stop
        self._next_value = re.compile(rf"^[ \t]{{0,{self._indent}}}[{{\[]", re.MULTILINE)
        return Line(self._number, "", f"the JSON object that starts here was skipped: {cause}"), stop
