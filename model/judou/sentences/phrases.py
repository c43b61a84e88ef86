"""Find the user's protected phrases in a sentence, however they are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from judou.sentences.pending import PendingSentence
from judou.sentences.rewrites import Rewrite, covered
from judou.text.tokens import tokenize

_HYPHEN = re.compile(r"(?<=[^\W\d])-|-(?!\d)")
_ONE_LETTER_WORDS = ("a", "i")


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._spellings: dict[str, str] = {}
        for tokens, gaps in map(tokenize, phrases):
            if tokens:
                spelling = _joined(tokens, gaps, 0, len(tokens))
                for key in (_key(spelling), _key(spelling).replace("-", "")):
                    self._spellings.setdefault(key, spelling)
        self._beginnings = {key[:length] for key in self._spellings for length in range(1, len(key) + 1)}

    def find(self, sentence: PendingSentence) -> list[Rewrite]:
        """Each phrase that the sentence holds, with the user's spelling. Of two that start together, the longer."""
        found: list[Rewrite] = []
        if self._spellings:
            for start, key in enumerate(map(_key, sentence.tokens)):
                if key in self._beginnings and key and not (found and start < found[-1].stop):
                    found += list(self._starting_at(sentence, start))[-1:]
        return found

    def respellings(self, sentence: PendingSentence) -> list[Rewrite]:
        """The phrases that are spelled otherwise. Letters are not taken out of a longer word that is spelled out."""
        found = self.find(sentence)
        taken = covered(found)
        return [
            Rewrite(start, stop, text)
            for start, stop, text in found
            if _joined(sentence.tokens, sentence.gaps, start, stop) != text
            and (start - 1 in taken or not _spelled_across(sentence, start, but=_ONE_LETTER_WORDS))
            and (stop in taken or not _spelled_across(sentence, stop))
        ]

    def _starting_at(self, sentence: PendingSentence, start: int) -> Iterator[Rewrite]:
        key = ""
        for index in range(start, len(sentence.tokens)):
            key += _key(sentence.tokens[index])
            if key not in self._beginnings:
                return
            if key in self._spellings:
                yield Rewrite(start, index + 1, self._spellings[key])
            if _inserts_after(sentence, index):
                return
            key += _key(sentence.gaps[index + 1])


@lru_cache(maxsize=8192)
def _key(text: str) -> str:
    """Text without its case, width, spaces and hyphens. Those of 6-18 and -5 are part of a value, and stay."""
    return "".join(_HYPHEN.sub("", unicodedata.normalize("NFKC", text).casefold()).split())


def _joined(tokens: list[str], gaps: list[str], start: int, stop: int) -> str:
    return tokens[start] + "".join(gaps[index] + tokens[index] for index in range(start + 1, stop))


def _inserts_after(sentence: PendingSentence, index: int) -> bool:
    """Whether the model put a mark after this token, where the input has none."""
    label = sentence.labels.get(index)
    return bool(label and label.mark) and not sentence.gaps[index + 1].strip()


def _spelled_across(sentence: PendingSentence, place: int, but: tuple[str, ...] = ()) -> bool:
    """Whether single letters stand on both sides of this gap, with no mark. The first must not be one of `but`."""
    if not 0 < place < len(sentence.tokens) or sentence.gaps[place].strip() or _inserts_after(sentence, place - 1):
        return False
    pair = sentence.tokens[place - 1] + sentence.tokens[place]
    return len(pair) == 2 and pair.isascii() and pair.isalpha() and pair[0].lower() not in but
