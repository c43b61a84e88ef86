"""Give each token its time in the audio.

Recognisers cut words in their own way, so times are matched to tokens letter by letter.
"""

from collections.abc import Callable
from typing import NamedTuple

import regex

from judou.records import Segment, Word
from judou.text.tokens import UNSPOKEN

#: A token's place among the input's `words`. It is bare if there were none, and guessed if they did not spell the text.
BARE, GUESSED, STARTS_WORD, IN_WORD = range(4)
_UNSPOKEN = regex.compile(rf"[\s{UNSPOKEN}]+")
_ENDS_LATIN_WORD = regex.compile("[A-Za-z0-9%+#]")


class Span(NamedTuple):
    start_ms: int
    end_ms: int
    part: int


def time_tokens(tokens: list[str], segment: Segment, floor_ms: int) -> list[Span] | None:
    """Spans that start at `floor_ms` or later and never run backwards. None if the segment has no times.

    Word times are used if the words spell the text. Otherwise the segment's time is shared out evenly.
    """
    words = segment.words
    if words:
        units = [(word.text, Span(word.start_ms, word.end_ms, STARTS_WORD)) for word in words]
        for spell in (_letters_and_signs, _letters):
            if spell("".join(word.text for word in words)).casefold() == spell("".join(tokens)).casefold():
                return _spread(units, tokens, floor_ms, spell)
    start = words[0].start_ms if words and segment.start_ms is None else segment.start_ms
    end = words[-1].end_ms if words and segment.end_ms is None else segment.end_ms
    if start is None and end is None:
        return None
    start = floor_ms if start is None else start
    spans = _spread([("".join(tokens), Span(start, end or start, BARE))], tokens, floor_ms, _letters)
    return [span._replace(part=GUESSED) for span in spans] if words else spans


def retime(old: list[str], spans: list[Span | None], new: list[str]) -> list[Span | None]:
    """Carry times over to the same text cut into other tokens."""
    if old == new:
        return spans
    known = [span for span in spans if span]
    if not known:
        return [None] * len(new)
    units = [(token, span or Span(0, 0, BARE)) for token, span in zip(old, spans, strict=True)]
    return [*_spread(units, new, known[0].start_ms, _letters)]


def timed_words(tokens: list[str], spans: list[Span | None], bare_too: bool) -> list[Word]:
    """The input's words, put together again from their tokens."""
    words: list[Word] = []
    for token, span in zip(tokens, spans, strict=True):
        if span and span.part == IN_WORD and words:
            before = words[-1]
            is_next_word = token.isascii() and token[0].isalnum() and _ENDS_LATIN_WORD.match(before.text[-1])
            space = " " if is_next_word else ""
            words[-1] = Word(before.text + space + token, before.start_ms, span.end_ms)
        elif span and (bare_too or span.part != BARE):
            words.append(Word(token, span.start_ms, span.end_ms))
    return words


def _letters(text: str) -> str:
    return text if text.isalnum() else "".join(filter(str.isalnum, text))


def _letters_and_signs(text: str) -> str:
    return text if text.isalnum() else _UNSPOKEN.sub("", text)


def _spread(units: list[tuple[str, Span]], tokens: list[str], floor_ms: int, spell: Callable[[str], str]) -> list[Span]:
    """Share each unit's time among the letters that `spell` keeps, and gather those into tokens."""
    letters: list[Span] = []
    clock = floor_ms
    for text, (start, end, part) in units:
        start = max(start, clock)
        length, count = max(end - start, 0), len(spell(text))
        for n in range(count):
            clock = start + length * (n + 1) // count
            letters.append(Span(start + length * n // count, clock, part if not n or part < STARTS_WORD else IN_WORD))
    first = letters[0] if letters else units[0][1]
    clock = max(first.start_ms, floor_ms)
    spans, place = [], 0
    for token in tokens:
        if count := len(spell(token)):
            start, _, part = letters[place]
            place += count
            clock = letters[place - 1].end_ms
            spans.append(Span(start, clock, part))
        else:
            spans.append(Span(clock, clock, first.part if first.part < STARTS_WORD else IN_WORD))
    return spans
