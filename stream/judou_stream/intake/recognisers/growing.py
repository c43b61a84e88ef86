"""Take the start of a partial as final, from a recogniser that only ever adds to its text.

An utterance may last 20 seconds or for ever, and its sentences need not wait for that. A greedy search never goes back
on a word, but a beam search does, and their messages can look alike. So each session has to show which kind it is.
"""

from os.path import commonprefix

import regex

from judou.records import Segment
from judou.text.gaps import has_mark
from judou.text.quantities import NUMERAL
from judou_stream.intake.recognisers.common import Notes
from judou_stream.intake.recognisers.cutting import cut, letters

_PROOF = 15  # partials that only grew, after which a session is trusted
_HELD_CHARS = 6  # at a partial's end, where the recogniser may yet write a number in digits, or respell a name
_DIGIT = regex.compile(r"\d")
_BORDER = r"(?<=\p{Han})(?=\p{Han})|(?<=\p{L})(?= )"  # between two Chinese characters, or two words
_LAST_BORDER = regex.compile(rf"(?r)(?<!{NUMERAL}.{{0,2}})(?:{_BORDER})(?!{NUMERAL})")


def split_off_settled(earlier: str, text: str, rest: Segment, notes: Notes) -> list[Segment]:
    """`rest`, or else a final segment and a shorter partial.

    `text` is the utterance so far, `earlier` is what it was before, and `rest` is its part that is not yet final.
    """
    shared = len(commonprefix([earlier, text]))  # noqa: RUF071 (they are no paths)
    if text and text != earlier:
        notes.growths += shared == len(earlier)
        notes.revises |= shared < len(earlier) and not _DIGIT.search(text, shared)
    if rest.final or rest.end or not rest.text:
        return [rest]
    start, stop = len(text) - len(rest.text), min(shared, len(text) - _HELD_CHARS)
    rest.continues |= start > 0
    if notes.revises or notes.growths < _PROOF or stop <= start or has_mark(text):
        return [rest]
    if border := _LAST_BORDER.search(text[: stop + 1], start + 1):
        settled, partial = cut(rest, [border.start() - start])
        if _has_own_times(settled):
            settled.final, notes.published = True, text[: border.start()]
            return [settled, partial]
    return [rest]


def _has_own_times(piece: Segment) -> bool:
    """Timed words are cut by counting letters, which goes astray where they do not spell the text."""
    spelled = "".join(word.text for word in piece.words or ())
    return not spelled or letters(spelled) == letters(piece.text or "")
