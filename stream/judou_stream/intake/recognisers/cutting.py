"""Cut a segment with its times. It goes by letters, not marks or spaces."""

from collections import deque
from collections.abc import Sequence
from itertools import islice, pairwise

import msgspec
import regex

from judou.records import Segment, Word

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{N}]+")
_SIGN_OF_NUMBER = r"(?<![0-9A-Za-z])[-+−]\d|\p{Sc}\d"
_LETTER_WITH_TRAIL = regex.compile(rf"[\p{{L}}\p{{N}}](?:(?!{_SIGN_OF_NUMBER})[^\p{{L}}\p{{N}}\p{{Ps}}\p{{Pi}}\s])*+")


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)


def places_after(text: str, counts: Sequence[int]) -> list[int]:
    """For each count, the place in the text after that many letters and the marks that trail them."""
    ends = [0, *(letter.end() for letter in islice(_LETTER_WITH_TRAIL.finditer(text), max(counts, default=0)))]
    return [ends[count] if count < len(ends) else len(text) for count in counts]


def cut(segment: Segment, places: Sequence[int]) -> list[Segment]:
    """The segment's text cut at these places. Each piece `continues` the one before, and has its own times."""
    text = segment.text or ""
    total, done = len(letters(text)), 0
    words = deque(segment.words or ())
    pieces = []
    for start, stop in pairwise([0, *places, len(text)]):
        count = len(letters(text[start:stop]))
        piece = msgspec.structs.replace(segment, text=text[start:stop], continues=start > 0, end=False)
        takes_rest = count and stop == len(text)  # the words may spell out what the text has in digits
        piece.words = (list(words) if takes_rest else _take_words(words, count)) or None
        if piece.words:
            piece.start_ms, piece.end_ms = piece.words[0].start_ms, piece.words[-1].end_ms
        elif total and segment.start_ms is not None and segment.end_ms is not None:
            length = segment.end_ms - segment.start_ms
            piece.start_ms = segment.start_ms + length * done // total
            piece.end_ms = segment.start_ms + length * (done + count) // total
        done += count
        pieces.append(piece)
    pieces[0].continues, pieces[-1].end = segment.continues, segment.end
    return pieces


def after_letters(segment: Segment, count: int) -> Segment:
    """The segment less its first letters."""
    if not count:
        return segment
    rest = cut(segment, places_after(segment.text or "", [count]))[-1]
    rest.continues = False
    return rest


def _take_words(words: deque[Word], count: int) -> list[Word]:
    """Take off the words that spell `count` letters. One that reaches further is cut in two."""
    taken = []
    while words and count:
        word = words.popleft()
        spelled = letters(word.text)
        if len(spelled) > count:
            middle_ms = word.start_ms + (word.end_ms - word.start_ms) * count // len(spelled)
            words.appendleft(Word(spelled[count:], middle_ms, word.end_ms))
            word = Word(spelled[:count], word.start_ms, middle_ms)
        taken.append(word)
        count -= min(len(spelled), count)
    return taken
