"""Mix a reviewer's opinion of the marks into the DABLSTM's.

The reviewer reads Chinese, so a place between two Latin words is left to the DABLSTM.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from judou.engine.english import english_places, is_latin
from judou.engine.requests import Window
from judou.model.backends.base import Reviewer
from judou.text.labels import MARKS


class Opinion(NamedTuple):
    """On the last tokens of a window."""

    logits: NDArray[np.float32]  # [token, mark]
    weights: NDArray[np.float64]  # [token]

    def mix_into(self, logits: NDArray[np.float32]) -> None:
        """Change a window's logits [token, class]. Softmax ignores what logits and log-chances differ by."""
        own = logits[-len(self.logits) :, : len(MARKS)]
        own += self.weights[:, None] * (self.logits - own)


def ask(reviewer: Reviewer, windows: list[Window]) -> dict[int, Opinion]:
    """The opinions, by place in the list, on the windows that want one. They are batched whatever their shapes."""
    texts = {
        place: (window.lead + window.tokens[-window.length :])[-reviewer.max_tokens :]
        for place, window in enumerate(windows)
        if window.lead is not None and not all(map(is_latin, window.tokens))
    }
    if not texts:
        return {}
    opinions = {}
    for (place, tokens), logits in zip(texts.items(), reviewer.review(list(texts.values())), strict=True):
        length = min(windows[place].length, len(tokens))
        weights = np.full(length, reviewer.weight)
        weights[english_places(tokens[-length:])] = 0
        opinions[place] = Opinion(logits[-length:], weights)
    return opinions
