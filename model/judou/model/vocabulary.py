"""Tokens to ids, and runs of ids to rows of the n-gram table."""

import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

ORDERS = (2, 3)
HISTORY = max(ORDERS) - 1  # ids before a token that its n-grams take in
ID_BITS = 16
MAX_TAGS = 256
#: Id 0 stands before the start of a text. The others stand in for tokens that have no id of their own.
CLASSES = ("<start>", "<sign>", "<character>", "<word>", "<code>", "<figure>", *(f"<{n} digits>" for n in range(1, 6)))
#: Follows the last token when the speaker has stopped. No text is cut into this token.
SILENCE = "<silence>"


def spelling(token: str) -> str:
    """The form in which a token is looked up: no case, no width, and a number as its shape."""
    token = unicodedata.normalize("NFKC", token).casefold()
    if token.isdecimal() and len(token) > 1:
        return f"<{min(len(token), 5)} digits>"
    return "<figure>" if len(token) > 1 and token.lstrip("-")[:1].isdecimal() and token[-1].isdecimal() else token


def class_of(form: str) -> str:
    """The class that takes the place of a spelling that has no id."""
    if form.isdecimal():
        return "<1 digits>"
    if len(form) == 1:
        return "<character>" if form.isalpha() else "<sign>"
    if form.isalpha():
        return "<word>"
    return "<code>" if any(map(str.isalnum, form)) else "<sign>"


def ngram_keys(ids: NDArray[np.integer]) -> Iterator[NDArray[np.int64]]:
    """For each order, a number for the n-gram that ends at each id of the last axis, after the first `HISTORY` ids.

    Its digits, of `ID_BITS` each, are the order and then the ids.
    """
    wide = ids.astype(np.int64, copy=False)
    run = wide[..., HISTORY:]
    for order in ORDERS:  # each is one id longer than the last
        back = order - 1
        run = wide[..., HISTORY - back : -back] << back * ID_BITS | run
        yield order << order * ID_BITS | run


class Vocabulary:
    """`aliases` give Traditional characters the ids of their Simplified forms. `ngrams` are sorted keys, led by 0.

    `tags` are the parts of speech and syntactic roles that a model of words knows.
    """

    def __init__(
        self, tokens: list[str], aliases: dict[str, str], ngrams: NDArray[np.int64], tags: Iterable[str] = ()
    ) -> None:
        self.tags = {tag: index for index, tag in enumerate(tags, 1)}  # 0 is "unknown"
        self.tokens = tokens
        self.aliases = aliases
        self.ngrams = ngrams
        self._ids = {token: index for index, token in enumerate(tokens)}
        self._ids.update({alias: self._ids[token] for alias, token in aliases.items()})

    @property
    def knows_silence(self) -> bool:
        return SILENCE in self._ids

    def ids(self, tokens: Iterable[str]) -> list[int]:
        known = self._ids.get
        return [known(token) or self._id_of_rare(token) for token in tokens]

    def _id_of_rare(self, token: str) -> int:
        form = spelling(token)
        return self._ids.get(form) or self._ids[class_of(form)]

    def ngram_rows(self, ids: NDArray[np.integer], apart: NDArray[np.bool_] | None = None) -> NDArray[np.int64]:
        """Table rows, shaped [..., token, order], for ids led by `HISTORY` earlier ones. Row 0 is "unknown".

        `apart` marks the tokens that form no n-gram with the token after them.
        """
        keys = np.concatenate([column[..., None] for column in ngram_keys(ids)], -1)
        rows = self.ngrams.searchsorted(keys, side="right") - 1
        rows[self.ngrams[rows] != keys] = 0
        if apart is not None:
            for column, order in enumerate(ORDERS):
                for back in range(1, order):
                    rows[..., back:, column][apart[..., :-back]] = 0
        return rows
