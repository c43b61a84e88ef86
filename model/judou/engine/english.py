"""The places inside English speech, where marks are decided a little differently."""

import numpy as np
from numpy.typing import NDArray


def is_latin(token: str) -> bool:
    return token.isascii() and token[0].isalpha()


def english_places(tokens: list[str]) -> NDArray[np.bool_]:
    """For each token, whether it is a Latin word and so is the next, as far as that is known."""
    latin: NDArray[np.bool_] = np.array([*map(is_latin, tokens), True])
    return latin[:-1] & latin[1:]
