"""The places inside English speech, where marks are decided a little differently."""

import numpy as np
from numpy.typing import NDArray

from judou.text.labels import MARKS, PLAIN, STOP

#: Added to the logits there. English ends a sentence at many a place where Chinese would run on with a comma.
_LEANING = np.array([0.4 if plain == STOP else 0 for plain in PLAIN], np.float32)


def is_latin(token: str) -> bool:
    return token.isascii() and token[0].isalpha()


def english_places(tokens: list[str]) -> NDArray[np.bool_]:
    """For each token, whether it is a Latin word and so is the next, as far as that is known."""
    latin: NDArray[np.bool_] = np.array([*map(is_latin, tokens), True])
    return latin[:-1] & latin[1:]


def lean_to_stops(logits: NDArray[np.float32], tokens: list[str]) -> None:
    """Change the logits [token, class] of the last of `tokens`."""
    if any(map(str.isascii, tokens)):  # a quick way out for Chinese
        logits[english_places(tokens[-len(logits) :]), : len(MARKS)] += _LEANING
