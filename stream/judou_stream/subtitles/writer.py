"""Sentences to subtitles: one line a cue, shown for long enough to be read."""

import html
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from judou.records import Sentence
from judou.text.guards import Guard
from judou.text.render import join_sentences
from judou_stream.subtitles.breaks import SHORTEST_CUE_MS, Piece, break_lines, columns, pieces_of

_LEAST_CUE_MS = 250  # even where people talk over each other, a cue must be seen
_COLUMN_MS = 33  # and be read, at 15 characters a second
_MAX_DELAY_MS = 1000  # for which a short cue may keep the next one waiting
_COMMA_OR_STOP = re.compile(r"(?:[，。,]|(?<!\.)\.(?!\.))(?P<closers>[”’」』》）)\"]*) ?")
_WEAK_ENDING = "、；;"


@dataclass(slots=True)
class _Cue:
    text: str
    start_ms: int
    end_ms: int
    speaker: str | None

    @property
    def is_short(self) -> bool:
        return self.end_ms - self.start_ms < SHORTEST_CUE_MS


class SubtitleWriter:
    """Write `header()`, then `lines(sentence)` for each sentence, then `finish()`.

    `kind` is srt or vtt, and `style` marks or broadcast. `line_chars` counts a Latin letter as half a character.
    A short cue is held back until the next one shows how long it may stay.
    """

    def __init__(self, kind: str, line_chars: int, guard: Guard, style: str = "marks") -> None:
        self._vtt, self._width, self._guard = kind == "vtt", 2 * line_chars, guard
        self._broadcast = style == "broadcast"
        self._held: _Cue | None = None
        self._count = 0
        self._clock_ms = 0  # the end of the last cue written

    def header(self) -> list[str]:
        return ["WEBVTT", ""] if self._vtt else []

    def lines(self, sentence: Sentence) -> Iterator[str]:
        pieces = pieces_of(sentence, self._guard)
        if self._broadcast:
            pieces = [_with_spaces_for_marks(piece) for piece in pieces]
        for line in break_lines(pieces, self._width):
            cue = _Cue("".join(piece.text for piece in line), line[0].start_ms, line[-1].end_ms, sentence.speaker)
            if self._held:
                cue = yield from self._release(self._held, cue)
            cue.start_ms = max(cue.start_ms, self._clock_ms)
            self._held = cue if cue.is_short else None
            if not self._held:
                yield from self._write(cue)

    def finish(self) -> Iterator[str]:
        """The cue that was held back, if any."""
        if cue := self._held:
            self._held = None
            cue.end_ms = cue.start_ms + SHORTEST_CUE_MS
            yield from self._write(cue)

    def _release(self, short: _Cue, after: _Cue) -> Generator[str, None, _Cue]:
        """Lengthen a short cue, and return the next one to write.

        It stays on into silence, or else joins the next cue, or comes early, or at last keeps the next one waiting.
        """
        short.end_ms = min(short.start_ms + SHORTEST_CUE_MS, max(after.start_ms, short.end_ms))
        if short.is_short:
            joined = join_sentences([short.text, after.text])
            if short.speaker == after.speaker and columns(joined.strip()) <= self._width:
                return _Cue(joined, short.start_ms, after.end_ms, short.speaker)
            short.start_ms = max(short.end_ms - SHORTEST_CUE_MS, self._clock_ms)
            short.end_ms = min(short.start_ms + SHORTEST_CUE_MS, after.start_ms + _MAX_DELAY_MS)
        yield from self._write(short)
        return after

    def _write(self, cue: _Cue) -> Iterator[str]:
        self._count += 1
        text = " ".join(cue.text.split())
        self._clock_ms = max(cue.end_ms, cue.start_ms + max(_LEAST_CUE_MS, _COLUMN_MS * columns(text)))
        yield str(self._count)
        yield f"{self._stamp(cue.start_ms)} --> {self._stamp(self._clock_ms)}"
        yield self._escape(text.rstrip(_WEAK_ENDING) if self._broadcast else text, cue.speaker)
        yield ""

    def _escape(self, text: str, speaker: str | None) -> str:
        if not self._vtt:  # SRT has no escapes: a word joiner, which is invisible, keeps text from reading as markup
            return text.replace("<", "<\u2060").replace("{", "{\u2060").replace("-->", "--\u2060>")
        voice = f"<v {html.escape(' '.join(speaker.split()), quote=False)}>" if speaker and speaker.strip() else ""
        return voice + html.escape(text, quote=False)

    def _stamp(self, time_ms: int) -> str:
        seconds, rest = divmod(time_ms, 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{'.' if self._vtt else ','}{rest:03}"


def _with_spaces_for_marks(piece: Piece) -> Piece:
    """Only what follows the token changes, so 3.5 and 1,000 stay whole."""
    return piece._replace(trail=_COMMA_OR_STOP.sub(r"\g<closers> ", piece.trail))
