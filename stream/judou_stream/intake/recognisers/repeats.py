"""Find where a recogniser's text says an earlier one again. It goes by letters, not marks or spaces."""

from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import product
from typing import NamedTuple

import regex

from judou.text.gaps import has_mark
from judou.text.long_numbers import HESITATIONS
from judou.text.quantities import NUMERAL
from judou_stream.intake.recognisers.cutting import letters

_MOST_COMPARED = 300  # letters; a recogniser revises only the end of what it has said
_NUMBER = rf"(?:百分之)?{NUMERAL}+(?:[.:,](?=\d)(?<=\d.){NUMERAL}+|点(?:{NUMERAL}+|半))*"
_UNIT = regex.compile(rf"(?:(?P<number>{_NUMBER})|[\p{{L}}\p{{N}}])(?P<trail>[^\p{{L}}\p{{N}}]*)")
_ANY_NUMBER = "#"
_DIVISIBLE = regex.compile(r"\D+|\d{7,}")  # a number as it was spoken, or one that is read out digit by digit
_PADDING = regex.compile(r":00$|(?<=:)0|^0(?=\d$)")  # of 2:00, 8:05 and a date's 03
_MEASURE_UNITS = 2  # after a last number, as in 五十块钱


class _Unit(NamedTuple):
    """A letter, or a whole number however it is written."""

    text: str
    key: str  # that it is compared by
    start: int  # both count letters
    stop: int
    has_mark: bool


def is_revision(earlier: str, later: str) -> bool:
    """Whether `later` starts by saying `earlier` again, perhaps revised."""
    return bool(_matches(letters(earlier).lower(), letters(later).lower()))


def published_letters(published: str, later: str) -> int:
    """How many letters at the start of `later` have been published, though it may revise them or write digits.

    In doubt it counts too few: a word said twice does less harm than a lost 不, or a part of a number.
    """
    done = letters(published)
    is_unrevised = letters(later).lower().startswith(done.lower())
    if is_unrevised and not any(map(str.isdecimal, later)):
        return len(done)  # as for most partials that grow: only a number in digits may not be divided
    saying = _units(later)
    if is_unrevised:
        count = len(done)
    else:
        said = [unit for unit in _units(published) if unit.text not in HESITATIONS or unit.text in later]
        count = _revised_letters(said, saying)
    divided = (unit for unit in saying if unit.start < count < unit.stop and not _DIVISIBLE.fullmatch(unit.text))
    return next((number.start for number in divided), count)


def _units(text: str) -> list[_Unit]:
    units, start = [], 0
    for found in _UNIT.finditer("".join(text.split())):
        number = found["number"]
        own, key = (number, _ANY_NUMBER) if number else (found[0][0], found[0].lower()[0])
        units.append(_Unit(own, key, start, start + len(letters(own)), has_mark(found["trail"])))
        start = units[-1].stop
    return units


def _revised_letters(said: list[_Unit], saying: list[_Unit]) -> int:
    matches = _matches("".join(unit.key for unit in said), "".join(unit.key for unit in saying))
    while len(matches) > 1 and _is_chance(*matches[-2:]):
        matches.pop()
    if not matches:
        return 0
    places = {match.a + n: match.b + n for match in matches for n in range(match.size)}
    for place in range(len(said) - 1 - _MEASURE_UNITS, len(said)):
        if place in places and said[place].key == _ANY_NUMBER:
            old, new = said[place], saying[places[place]]
            if not _is_same_number(old.text, new.text):
                return new.start + (_grown_from(old.text, new.text) if old is said[-1] else 0)
    place, last = max(places.items())
    unmatched = len(said) - 1 - place
    return saying[last + unmatched if _fills_clause(saying[last:], unmatched) else last].stop


def _fills_clause(units: list[_Unit], count: int) -> bool:
    """Whether just so many letters follow the first unit in its clause.

    If they do, they are the published end, revised. Otherwise that end may have been dropped, and they are new.
    """
    length = next((n for n, unit in enumerate(units) if unit.has_mark), len(units) - 1)
    return length == count and all(unit.key != _ANY_NUMBER for unit in units[1 : count + 1])


def _matches(said: str, saying: str) -> list[Match]:
    """The stretches that `said` shares with the start of `saying`, or none if a third of it is missing there."""
    if said and saying.startswith(said):
        return [Match(0, 0, len(said))]
    settled = max(len(said) - _MOST_COMPARED, 0)
    matcher = SequenceMatcher(None, said[settled:], saying[settled : len(said) + 2], autojunk=False)
    matches = [Match(settled + a, settled + b, size) for a, b, size in matcher.get_matching_blocks()[:-1]]
    compared = len(said) - settled
    return matches if compared - sum(match.size for match in matches) <= compared // 3 else []


def _is_chance(before: Match, match: Match) -> bool:
    """Whether one unit has found its like among the new words."""
    return match.size == 1 and match.b - before.b > match.a - before.a


def _is_same_number(old: str, new: str) -> bool:
    return not {letters(new), letters(_PADDING.sub("", new)), new.replace("半", "30")}.isdisjoint(_forms(old))


def _grown_from(old: str, new: str) -> int:
    """How many of a number's first letters are an earlier number."""
    return max((len(form) for form in _forms(old) if letters(new).startswith(form)), default=0)


def _forms(number: str) -> Iterator[str]:
    """The letters that a number may have: as it stands, and in digits."""
    yield letters(number)
    from judou.sentences.numbers.numerals import cardinal, figures, quantity, value  # slow, and seldom needed

    spoken = number.removeprefix("百分之")
    yield letters(quantity(spoken) or number)
    parts = spoken.replace("半", "三十").split("点", 1)
    for digits in product(*({figures(part), cardinal(part), value(part)} - {None} for part in parts)):
        yield from ("".join(map(str, digits)), "点".join(map(str, digits)))
