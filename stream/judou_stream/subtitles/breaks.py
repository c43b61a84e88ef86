"""Where to break a sentence that is too long for one line, or that has a silence in it."""

import unicodedata
from itertools import accumulate
from typing import NamedTuple

from judou.records import Segment, Sentence
from judou.sentences.times import BARE, IN_WORD, Span, time_tokens
from judou.text.cues import is_cue
from judou.text.dictionary import split_words
from judou.text.gaps import has_mark, split_gap
from judou.text.given_marks import is_spelling
from judou.text.guards import Guard
from judou.text.labels import ENUMERATION, read_gap
from judou.text.simplified import simplified_forms
from judou.text.tokens import tokenize

SHORTEST_CUE_MS = 700
_SILENCE_MS = 2000  # no cue spans a pause this long
_LONG_SOUND_MS = 5000  # more than a label or a tag gets as its share of a segment

#: What a break costs, beside the squared share of a line that it leaves empty.
_AT_MARK, _AT_LIST_MARK, _BETWEEN_WORDS, _INSIDE_WORD, _FORBIDDEN = 1.0, 1.3, 4.0, 20.0, 50.0
_BESIDE_LONE_CHARACTER = 0.5  # it is often a piece of a word that the dictionary lacks
_INSIDE_TIMED_WORD = 2.0
_BEFORE_PARTICLE = _INSIDE_FOREIGN_NAME = 3.0
_SHORT_CUE = 3.0
_LONG_PAUSE, _LONG_PAUSE_MS = -2.0, 500
_PARTICLES = frozenset("的地得了着过们吗呢吧啊呀嘛啦")  # they lean on the word before them
#: They spell the sounds of foreign names, which the dictionary cuts into pieces.
_SOUND_CHARACTERS = frozenset(
    "阿埃艾安奥巴贝比彼宾波伯博布茨达丹德迪蒂杜顿多厄恩尔菲费芬夫弗福盖戈格哈赫胡霍基吉加贾杰卡凯坎科克肯库拉莱兰朗劳勒雷"
    "里利莉林卢鲁伦罗洛马玛迈麦曼梅蒙米姆穆纳娜奈内尼纽努诺帕佩皮普奇齐乔切萨塞桑瑟森沙什斯苏索塔泰坦特提图托瓦威韦维温沃"
    "乌西希辛逊雅亚耶伊尤泽扎兹佐"
)


class Piece(NamedTuple):
    """A token with the punctuation that clings to it."""

    lead: str
    token: str
    trail: str
    start_ms: int
    end_ms: int
    cost: float  # of a break after it

    @property
    def text(self) -> str:
        return self.lead + self.token + self.trail


def columns(text: str) -> int:
    """A Chinese character takes two columns, and a Latin letter one."""
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F", "A") else 1 for character in text)


def pieces_of(sentence: Sentence, guard: Guard) -> list[Piece]:
    tokens, gaps = tokenize(sentence.text)
    if not tokens:
        return []
    timed = Segment(text=sentence.text, words=sentence.words, start_ms=sentence.start_ms, end_ms=sentence.end_ms)
    spans = time_tokens(tokens, timed, 0) or [Span(0, 0, BARE)] * len(tokens)
    word_costs = _word_costs(sentence.text)
    pieces, lead, place = [], gaps[0], len(gaps[0])
    for index, token in enumerate(tokens[:-1]):
        gap, span, after = gaps[index + 1], spans[index], spans[index + 1]
        place += len(token) + len(gap)
        if has_mark(gap):
            cost = _AT_LIST_MARK if read_gap(gap).mark == ENUMERATION else _AT_MARK
        elif guard.may_break(tokens, index):
            cost = word_costs.get(place, _INSIDE_WORD) + _timing_cost(span, after)
        else:
            cost = _FORBIDDEN
        spelled = gap if gap.startswith(".") and is_spelling(tokens, gaps, index + 1) else ""  # Dr. Li
        trail, next_lead = split_gap(gap.removeprefix(spelled), False)
        pieces.append(Piece(lead, token + spelled, trail, span.start_ms, span.end_ms, cost))
        lead = next_lead
    return [*pieces, Piece(lead, tokens[-1], gaps[-1], spans[-1].start_ms, spans[-1].end_ms, _AT_MARK)]


def break_lines(pieces: list[Piece], width: int) -> list[list[Piece]]:
    """The cheapest set of breaks. Only a single token can make a line wider than `width` columns."""
    edges = [0, *accumulate(columns(piece.text) for piece in pieces)]

    def line_cost(start: int, stop: int) -> float:
        slack = 1 - (edges[stop] - edges[start]) / width
        until_ms = pieces[stop].start_ms if stop < len(pieces) else pieces[-1].end_ms
        is_short = until_ms - pieces[start].start_ms < SHORTEST_CUE_MS
        return pieces[stop - 1].cost + slack**2 + (_SHORT_CUE if is_short else 0)

    best = [(0.0, 0)]  # for each number of pieces: their cost, and where their last line starts
    first = 0
    for stop in range(1, len(pieces) + 1):
        if stop > 1 and _are_apart(pieces[stop - 2], pieces[stop - 1]):
            first = stop - 1
        while first < stop - 1 and edges[stop] - edges[first] > width:
            first += 1
        best.append(min((best[start][0] + line_cost(start, stop), start) for start in range(first, stop)))
    lines, stop = [], len(pieces)
    while stop:
        lines.append(pieces[best[stop][1] : stop])
        stop = best[stop][1]
    return lines[::-1]


def _are_apart(piece: Piece, after: Piece) -> bool:
    """Whether a silence parts them. A long sound, such as [音乐], is as good as one."""
    is_sound = any(is_cue(each.token) and each.end_ms - each.start_ms >= _LONG_SOUND_MS for each in (piece, after))
    return is_sound or after.start_ms - piece.end_ms >= _SILENCE_MS


def _word_costs(text: str) -> dict[int, float]:
    """The cost of a break at each place where one word ends and another starts."""
    words = split_words(_simplified(text))
    costs = {}
    for place, word, after in zip(accumulate(map(len, words)), words, words[1:], strict=False):
        lone_characters = sum(len(each) == 1 and each.isalpha() for each in (word, after))
        costs[place] = _BETWEEN_WORDS + _BESIDE_LONE_CHARACTER * lone_characters
        if after in _PARTICLES:
            costs[place] += _BEFORE_PARTICLE
        if word[-1] in _SOUND_CHARACTERS and after[0] in _SOUND_CHARACTERS:
            costs[place] += _INSIDE_FOREIGN_NAME
    return costs


def _simplified(text: str) -> str:
    """The dictionary knows few words in Traditional characters."""
    forms = simplified_forms()
    return "".join(forms.get(character, character) for character in text)


def _timing_cost(span: Span, after: Span) -> float:
    if after.part == IN_WORD:
        return _INSIDE_TIMED_WORD
    return _LONG_PAUSE * min((after.start_ms - span.end_ms) / _LONG_PAUSE_MS, 1)
