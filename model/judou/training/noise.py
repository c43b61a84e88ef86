"""Make written text look like a recogniser's: wrong characters, hesitation sounds and stutters."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from pypinyin import Style, lazy_pinyin

from judou.model.vocabulary import Vocabulary
from judou.text.labels import COMMA, SENTENCE_ENDS, Label

_NOISY = 0.25  # the share of windows that take all the homophones
_TWINS = 8
_FILLERS = "呃嗯"
_FILLER_AFTER_SENTENCE, _FILLER_AFTER_CLAUSE = 0.2, 0.06
_STUTTER_AT_CLAUSE, _STUTTER_ELSEWHERE = 0.08, 0.006

type Ids = NDArray[np.int64]


class Noise:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._homophones = homophones(vocabulary.tokens)
        self._fillers = vocabulary.ids(filler for filler in _FILLERS if filler in vocabulary.tokens)
        self._chinese = np.array([len(token) == 1 and "\u4e00" <= token <= "\u9fff" for token in vocabulary.tokens])

    def mishear(self, ids: Ids, share: float, chance: np.random.Generator) -> None:
        """Swap a share of the characters in ids [window, token] for others that sound the same."""
        noisy = chance.random((len(ids), 1)) < _NOISY
        swapped = noisy & (chance.random(ids.shape) < share / _NOISY)
        ids[swapped] = self._homophones[ids[swapped], chance.integers(_TWINS, size=swapped.sum())]

    def stumble(self, ids: Ids, labels: Ids, chance: np.random.Generator) -> None:
        """Put hesitation sounds and stutters into one window. Its last tokens fall off, so that it keeps its length.

        A hesitation sound is set off by a comma, as transcribers write it. A stutter takes no mark.
        """
        before = np.concatenate([SENTENCE_ENDS[:1], labels[:-1, 0]])  # the mark in front of each token
        filler_odds = np.select(
            [np.isin(before, SENTENCE_ENDS), before > 0], [_FILLER_AFTER_SENTENCE, _FILLER_AFTER_CLAUSE]
        )
        filled = (chance.random(len(ids)) < filler_odds) & self._chinese[ids]
        stuttered = chance.random(len(ids)) < np.where(before > 0, _STUTTER_AT_CLAUSE, _STUTTER_ELSEWHERE)
        rows = []
        for place in range(len(ids)):
            if filled[place] and self._fillers:
                rows.append((chance.choice(self._fillers), *Label(COMMA)))
            elif stuttered[place] and not labels[place].any():
                rows += [(token, *Label()) for token in ids[place : place + chance.integers(1, 3)]]
            rows.append((ids[place], *labels[place]))
        table = np.array(rows[: len(ids)])
        ids[:], labels[:] = table[:, 0], table[:, 1:]


def homophones(tokens: list[str]) -> Ids:
    """For each id, the commonest other characters that sound like it, or itself if there are none."""
    alike: dict[str, list[int]] = defaultdict(list)
    for index, token in enumerate(tokens):
        if len(token) == 1 and (sound := lazy_pinyin(token, Style.NORMAL, errors="ignore")):
            alike[sound[0]].append(index)
    table = np.arange(len(tokens)).repeat(_TWINS).reshape(-1, _TWINS)
    for group in alike.values():
        for index in group:
            table[index] = np.resize([other for other in group[: _TWINS + 1] if other != index] or [index], _TWINS)
    return table
