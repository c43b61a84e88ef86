"""The paper's 13 labels, one for each token, and how they translate to and from the four heads."""

import numpy as np
from numpy.typing import NDArray

from judou.text.labels import HEAD_SIZES, MARKS, OPENER_HEAD, QUOTE, STOP, TITLE, Label

#: What follows a token. `$` ends a paragraph.
SINGLE_LABELS = (*MARKS, "“", "《", "”", "》", "$")
_OPENER, _CLOSER, _PARAGRAPH = (SINGLE_LABELS.index(label) for label in "“”$")
_MEANINGS = [
    *(Label(mark) for mark in range(len(MARKS))),
    *(Label(opener=kind) for kind in (QUOTE, TITLE)),
    *(Label(closer=kind) for kind in (QUOTE, TITLE)),
    Label(STOP, paragraph_end=1),
]
_CLASSES = np.hstack([np.eye(size)[list(head)] for size, head in zip(HEAD_SIZES, np.array(_MEANINGS).T, strict=True)])


def fold(labels: NDArray[np.integer]) -> NDArray[np.int64]:
    """From [token, ..., field]. Where several things follow a token, a full stop that ends a paragraph wins, then the
    mark, then the closer.
    """
    mark, opener, closer, paragraph_end = np.moveaxis(labels.astype(np.int64), -1, 0)
    opens_next = np.concatenate([opener[1:], np.zeros_like(opener[:1])])
    return np.select(
        [(paragraph_end > 0) & (mark == STOP), mark > 0, closer > 0, opens_next > 0],
        [_PARAGRAPH, mark, _CLOSER + (closer == TITLE), _OPENER + (opens_next == TITLE)],
    )


def unfold(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """From logits [token, ..., label] to the logits of the heads. An opener moves to the token that it precedes."""
    odds = np.exp(logits - logits.max(-1, keepdims=True)) @ _CLASSES
    odds[1:, ..., OPENER_HEAD] = odds[:-1, ..., OPENER_HEAD].copy()
    odds[0, ..., OPENER_HEAD] = _CLASSES[0, OPENER_HEAD]
    heads: NDArray[np.float32] = np.log(odds + 1e-20).astype(np.float32)
    return heads
