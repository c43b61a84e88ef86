"""Fit how readily a fine-tuned model places marks.

The engine's thresholds suit text like the shipped model's. Text that is harder, or marked more sparingly, needs others.
So the real engine is run again and again with the model's logits shifted, and the best shift goes into the head's bias.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray

from judou.evaluation.scores import Document, predict, read_document, score
from judou.model.backends import open_backend
from judou.model.backends.base import Backend, Logits, Reviewer
from judou.model.folder import ModelFolder
from judou.model.reviewer import open_reviewer
from judou.model.reviewer.adapter import HEAD_BIAS, Adapter
from judou.options import Options
from judou.punctuator import Punctuator
from judou.text.labels import COMMA, MARKS, PLAIN
from judou.training.export import as_folder
from judou.training.learner import Learner

log = logging.getLogger(__name__)

_MOST_TOKENS, _PIECE_TOKENS = 25_000, 1000  # of the text that is used, and of the pieces that it is sampled in
_FEWEST_MARKS = 200  # below which the fit would follow chance
_SHIFTS = np.linspace(-1.5, 1.5, 13).tolist()
_WEIGHTS = [0.5, 0.65, 0.8, 0.9]
#: The points of F1 that a change must gain, for each unit of its square.
_SHIFT_RELUCTANCE, _WEIGHT_RELUCTANCE = 0.3, 10


class _Setting(NamedTuple):
    comma: float = 0.0  # added to the logits of ，、：
    other: float = 0.0  # added to those of the other marks
    weight: float = 0.0  # of a reviewer

    @property
    def bias(self) -> Logits:
        plain = np.array(PLAIN)
        return np.select([plain == COMMA, plain > COMMA], [self.comma, self.other]).astype(np.float32)

    def __str__(self) -> str:
        return f"{self.comma:+.2f} for commas, {self.other:+.2f} for the other marks"


def calibrate(learner: Learner, texts: list[str], options: Options) -> None:
    """Shift the DABLSTM's logits of commas, and those of the other marks, to the best core F1 on `texts`."""
    documents = _sample(texts)
    if not documents:
        return
    backend = _ShiftedBackend(as_folder(learner), options)

    def shifted(setting: _Setting) -> Punctuator:
        backend.bias = setting.bias
        return Punctuator(backend=backend)

    best = _search(shifted, documents, _Setting(), weights=[])
    log.info("calibrated the DABLSTM: %s", best)
    head = learner.network.head.bias.data
    head[: len(MARKS)] += torch.from_numpy(best.bias).to(head.device)


def calibrate_adapter(adapter: Adapter, folder: ModelFolder, texts: list[str], options: Options) -> Adapter:
    """Likewise shift a BERT's logits, and choose its weight against the DABLSTM in `folder`."""
    documents = _sample(texts)
    if not documents:
        return adapter
    backend = _ShiftedBackend(folder, options)
    reviewer = _ShiftedReviewer(open_reviewer(adapter, folder.vocabulary.aliases, options))

    def shifted(setting: _Setting) -> Punctuator:
        reviewer.bias, reviewer.weight = setting.bias, setting.weight
        return Punctuator(backend=backend, reviewer=reviewer)

    best = _search(shifted, documents, _Setting(weight=adapter.description.weight), _WEIGHTS)
    log.info("calibrated the BERT: %s, and a weight of %s", best, best.weight)
    tensors = adapter.tensors | {HEAD_BIAS: adapter.tensors[HEAD_BIAS] + best.bias}
    return Adapter(msgspec.structs.replace(adapter.description, weight=best.weight), tensors)


def _sample(texts: list[str]) -> list[Document]:
    """Pieces from all through the texts, or none if there is too little to go by."""
    pieces = [
        Document(tokens[start : start + _PIECE_TOKENS], labels[start : start + _PIECE_TOKENS])
        for tokens, labels in map(read_document, texts)
        for start in range(0, len(tokens), _PIECE_TOKENS)
    ]
    pieces = pieces[:: sum(len(piece.tokens) for piece in pieces) // _MOST_TOKENS + 1]
    marks = sum(1 for piece in pieces for label in piece.labels[:-1] if label.mark)
    return pieces if marks >= _FEWEST_MARKS else []


def _search(
    shifted: Callable[[_Setting], Punctuator], documents: list[Document], start: _Setting, weights: list[float]
) -> _Setting:
    """Try all the values of one field at a time, and go through the fields twice."""

    @cache
    def merit(setting: _Setting) -> float:
        f1 = score(documents, predict(shifted(setting), documents, streamed=False))["core"].f1
        shift, change = setting.comma**2 + setting.other**2, (setting.weight - start.weight) ** 2
        return f1 - _SHIFT_RELUCTANCE * shift - _WEIGHT_RELUCTANCE * change

    best = start
    for _ in range(2):
        for field, values in {"other": _SHIFTS, "comma": _SHIFTS, "weight": weights}.items():
            best = max([best, *(best._replace(**{field: value}) for value in values)], key=merit)
    return best


class _ShiftedBackend(Backend):
    """Adds `bias` to the marks' logits. Every pass over whole texts asks the same, so only the first runs the model."""

    def __init__(self, folder: ModelFolder, options: Options) -> None:
        self._backend = open_backend(folder, msgspec.structs.replace(options, precision="fp32"))
        self.slots, self.bias = self._backend.slots, _Setting().bias
        self._answers: dict[Any, Logits] = {}

    def clear(self, slot: int) -> None:
        self._backend.clear(slot)

    def label(
        self,
        tokens: list[list[str]],
        length: int,
        slots: NDArray[np.int64],
        settle: int,
        apart: NDArray[np.bool_] | None,
    ) -> Logits:
        question = (length, settle, *map(tuple, tokens))
        if question not in self._answers:
            self._answers[question] = self._backend.label(tokens, length, slots, settle, apart)
        logits = self._answers[question].copy()
        logits[..., : len(MARKS)] += self.bias
        return logits


class _ShiftedReviewer(Reviewer):
    """The same for a reviewer."""

    def __init__(self, reviewer: Reviewer) -> None:
        self.weight, self.max_tokens, self.bias = reviewer.weight, reviewer.max_tokens, _Setting().bias
        self._answer = cache(lambda *window: reviewer.review([list(window)])[0])

    def review(self, windows: list[list[str]]) -> list[Logits]:
        return [self._answer(*window) + self.bias for window in windows]
