"""Take the start of a partial as final, from a recogniser that only ever adds to its text.

An utterance may last 20 seconds or for ever, and its sentences need not wait for that. A greedy search never goes back
on a word, but a beam search does, and their messages look alike. So each session has to show which kind it is.
"""

from os.path import commonprefix

import regex

from judou.records import Segment
from judou.text.gaps import has_mark
from judou.text.quantities import NUMERAL
from judou_stream.intake.recognisers.common import Notes
from judou_stream.intake.recognisers.cutting import cut

_PROOF = 15  # partials that only grew, after which a session is trusted
_HELD_CHARS = 4  # at a partial's end, where the recogniser may yet write a number in digits
_DIGIT = regex.compile(r"\d")
#: The last place that is between two Chinese characters or two words, and away from any number.
_LAST_BORDER = regex.compile(
    rf"(?r)(?<!{NUMERAL}.{{0,2}})(?:(?<=\p{{Han}})(?=\p{{Han}})|(?<=\p{{L}})(?= ))(?!{NUMERAL})"
)


def split_off_settled(earlier: str, text: str, rest: Segment, notes: Notes) -> list[Segment]:
    """`rest`, or else a final segment and a shorter partial.

    `text` is the utterance so far, `earlier` is what it was before, and `rest` is its part that is not yet final.
    """
    if not text or text == earlier or notes.revises:
        return [rest]
    shared = len(commonprefix([earlier, text]))  # noqa: RUF071
    if shared == len(earlier):
        notes.growths += 1
    elif not _DIGIT.search(text, shared):
        notes.revises = True
    if notes.revises or notes.growths < _PROOF or rest.final or rest.end or has_mark(text):
        return [rest]
    start, stop = len(text) - len(rest.text or ""), min(shared, len(text) - _HELD_CHARS)
    border = _LAST_BORDER.search(text[: stop + 1], start + 1) if start < stop else None
    if not border:
        return [rest]
    settled, partial = cut(rest, [border.start() - start])
    settled.final, partial.continues = True, False
    notes.published = text[: border.start()]
    return [settled, partial]
