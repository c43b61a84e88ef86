"""Where the input's own punctuation bars further marks.

A *stretch* is the text between two given marks. A short one is a clause, and is left alone. A long one is bare text.
One of a length between is barred until the network has found enough marks in it: the longer, the fewer.
Colons, dashes and 、 with no comma or full stop near them bar nothing: bare transcripts have those.
"""

import re
from bisect import bisect_left
from collections.abc import Callable

from judou.text.gaps import has_mark
from judou.text.given_marks import is_spelling
from judou.text.labels import COMMA, SENTENCE_ENDS, STOP, mark_of
from judou.text.tokens import WRITTEN_MARKS, is_unspaced

CLAUSE_TOKENS, BARE_TOKENS = 16, 64
#: Among this many marks that stand as close as those of clauses do, a longer stretch is still taken for a clause.
_MANY_MARKS, _LONG_CLAUSE_TOKENS = 10, 40
#: A token's bar is one of these, or the length of its stretch if that is in doubt. Any but the first forbids a mark
#: after it. Inside a title or an aside, not even a given mark ends the sentence.
FREE, SHUT, ENCLOSED = 0, 254, 255
_IN_DOUBT = re.compile(rb"([\x01-\xfd])\1*")
_PERCENT_FOR_A_TOKEN = 7  # the sum of marks' chances that makes up for each token that a stretch lacks of being bare
_TITLE_TOKENS, _ASIDE_TOKENS = 40, 12
#: Each opener's closer, and the most tokens that it may enclose. So one that is never closed holds little back.
_ENCLOSERS = {
    **{opener: (closer, _TITLE_TOKENS) for opener, closer in ("《》", "〈〉")},
    **{opener: (closer, _ASIDE_TOKENS) for opener, closer in ("（）", "()", "【】", "[]")},
}
_ITEM_NUMBER = re.compile(r"\d\d?|[一二三四五六七八九十]")
_IN_LIST = ("”“", "》《", "」「")  # these part a list's items, as 、 would
_BARRING = re.compile(f"[{WRITTEN_MARKS}“「{re.escape(''.join(_ENCLOSERS))}]")


def sets_bars(gaps: list[str]) -> bool:
    return _BARRING.search("".join(gaps)) is not None


def has_plain_mark(gap: str) -> bool:
    """A comma or a full stop shows that text is fully punctuated. Bare subtitles often have the other marks."""
    return any(mark_of(character) in (COMMA, STOP) for character in gap)


def find_bars(tokens: list[str], gaps: list[str], seams: list[int], *, expects_mark: bool, ended: bool) -> bytearray:
    """The bar of each token. A mark may always fall before the tokens that are `seams`.

    The stretch after the last mark is free, unless the caller `expects_mark`. `ended` says that no text will follow.
    """
    bars = bytearray(len(tokens))
    places = [place for place, gap in enumerate(gaps) if gap and _BARRING.search(gap)]
    marked = [place for place in places if place and _ends_stretch(tokens, gaps, place)]
    plain = [place for place in marked if has_plain_mark(gaps[place])]
    is_dense = len(marked) >= max(_MANY_MARKS, len(tokens) / CLAUSE_TOKENS)
    clause = _LONG_CLAUSE_TOKENS if is_dense else CLAUSE_TOKENS
    for start, stop in zip([0, *marked], marked, strict=False):
        first = max([start, *seams[bisect_left(seams, start) : bisect_left(seams, stop)]])
        if expects_mark or _closes_sentence(gaps[stop]) or _any_near(plain, start, stop):
            _fill(bars, first, stop, _bar_for(stop - first, clause))
        bars[stop - 1] = SHUT
        if not has_plain_mark(gaps[stop]):
            _free_spaces(bars, tokens, gaps, range(first + 1, stop))
    if expects_mark:
        start = marked[-1] if marked else 0
        _fill(bars, start, len(tokens) - 1, _bar_for(len(tokens) - start, clause))
    for start in places:
        for opener in _ENCLOSERS:
            if opener in gaps[start]:
                _enclose(bars, tokens, gaps, start, opener, ended=ended)
    return bars


def _ends_stretch(tokens: list[str], gaps: list[str], place: int) -> bool:
    return gaps[place] in _IN_LIST or (has_mark(gaps[place]) and not is_spelling(tokens, gaps, place))


def _closes_sentence(gap: str) -> bool:
    return any(mark_of(character) in SENTENCE_ENDS for character in gap)


def _any_near(places: list[int], start: int, stop: int) -> bool:
    return bisect_left(places, start - BARE_TOKENS) < bisect_left(places, stop + BARE_TOKENS)


def _enclose(bars: bytearray, tokens: list[str], gaps: list[str], start: int, opener: str, *, ended: bool) -> None:
    """Bar marks from the opener in `gaps[start]` to its closer, or for as long as that may yet come."""
    closer, reach = _ENCLOSERS[opener]
    if gaps[start].rfind(closer) > gaps[start].rfind(opener):
        return
    later = range(start + 1, min(start + reach + 1, len(gaps)))
    stop = next((place for place in later if closer in gaps[place]), None)
    if stop is not None:
        _fill(bars, start, stop - 1, ENCLOSED)
        if opener in "（(":  # an aside belongs to the word before it, and an item's number to the word after it
            numbers_item = stop == start + 1 and _ITEM_NUMBER.fullmatch(tokens[start])
            joint = start if numbers_item else max(start - 1, 0)
            bars[joint] = max(bars[joint], SHUT)
    elif not ended and len(bars) - start <= reach:
        _fill(bars, start, len(bars), ENCLOSED)


def free_bare_stretches(bars: bytearray, start: int, stop: int, found_percent: Callable[[int, int], int]) -> None:
    """Lift the bars of stretches near this range whose tokens the network marks enough, by `found_percent`."""
    for stretch in list(_IN_DOUBT.finditer(bars, max(start - BARE_TOKENS, 0), stop + BARE_TOKENS)):
        first, last = stretch.span()
        if found_percent(first, last) >= _PERCENT_FOR_A_TOKEN * (BARE_TOKENS - bars[first]):
            _fill(bars, first, last, FREE)


def _bar_for(length: int, clause: int) -> int:
    if length <= clause:
        return SHUT
    return length if length < BARE_TOKENS else FREE


def _fill(bars: bytearray, start: int, stop: int, bar: int) -> None:
    bars[start:stop] = bytes([bar]) * (stop - start)


def _free_spaces(bars: bytearray, tokens: list[str], gaps: list[str], places: range) -> None:
    """A space between Chinese characters may stand for a comma that the writer left out."""
    for place in places:
        if gaps[place].isspace() and is_unspaced(tokens[place - 1]) and is_unspaced(tokens[place]):
            bars[place - 1] = FREE
