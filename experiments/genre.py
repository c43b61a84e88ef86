"""A genre's text: split 8:2, read by HanLP once, and scored on."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from judou.engine.decider import Decider
from judou.engine.verdicts import label_of
from judou.errors import JudouError
from judou.evaluation.scores import Document, Score, score
from judou.files.documents import find_files, read_documents
from judou.model.annotator import Annotator, TaggedWord
from judou.model.backends.window import by_token
from judou.model.shape import CONTEXT
from judou.options import ALL_MARKS
from judou.text.labels import Label
from judou.training.passages import as_words, read_passage
from judou.training.prepare import Prepared, prepare
from judou.training.recipe import Recipe
from judou.training.scoring import hold_out

_PIECE_CHARS = 2000  # a novel is cut into pieces of about this size, so that the split is even
_MARGIN = 10  # words at each end of a window, whose labels come from the window beside it
_WINDOWS = 32  # at a time

#: From windows of words to the heads' logits for each.
type Labeller = Callable[[list[list[TaggedWord]]], list[NDArray[np.float32]]]


class Genre:
    """`chars` of the files in `corpus` that are named `NAME-*`. All that is computed is kept in `folder`."""

    def __init__(self, name: str, corpus: Path, chars: int, recipe: Recipe, folder: Path, device: str) -> None:
        self.name, self._recipe, self._folder, self._device = name, recipe, folder, device
        self._text = folder / "text.jsonl"
        if not self._text.exists():
            files = [file for file in find_files(corpus) if file.name.startswith(f"{name}-")]
            if not files:
                raise JudouError(f"{corpus} has no file named {name}-*")
            pieces = (piece for file in files for piece in _pieces(file, chars // len(files)))
            write_whole(self._text, b"\n".join(msgspec.json.encode({"text": piece}) for piece in pieces))
        self._held_out = hold_out(self._text, recipe.split)["held out"]

    @cached_property
    def prepared(self) -> Prepared:
        cache = self._folder / "prepared.safetensors"
        return prepare(self._recipe, self._text, cache, None, frozenset(self._held_out), self._device)

    @cached_property
    def test_words(self) -> list[TaggedWord]:
        cache = self._folder / "test.json"
        if not cache.exists():
            passages = as_words(map(read_passage, self._held_out), Annotator(self._recipe.words.hanlp, self._device))
            write_whole(cache, msgspec.json.encode([word for passage in passages for word in passage.words]))
        return msgspec.json.decode(cache.read_bytes(), type=list[TaggedWord])

    def score(self, labeller: Labeller) -> dict[str, Score]:
        """By character, so that a mark inside one of HanLP's words counts as missed."""
        words = self.test_words
        starts = range(0, len(words), CONTEXT - 2 * _MARGIN)
        windows = [words[max(start - _MARGIN, 0) : start + starts.step + _MARGIN] for start in starts]
        logits = [rows for n in range(0, len(windows), _WINDOWS) for rows in labeller(windows[n : n + _WINDOWS])]
        middles = [rows[min(start, _MARGIN) :][: starts.step] for start, rows in zip(starts, logits, strict=True)]
        verdicts = Decider(ALL_MARKS)(by_token(words, np.concatenate(middles)), None)
        passages = list(map(read_passage, self._held_out))
        tokens = [token for passage in passages for token in passage.texts]
        truth = [Label(*row) for passage in passages for row in passage.labels.tolist()]
        return score([Document(tokens, truth)], [Document(tokens, list(map(label_of, verdicts.tolist())))])


def write_whole(path: Path, content: bytes) -> None:
    """A kill leaves all of the file or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".partial").write_bytes(content)
    path.with_suffix(".partial").replace(path)


def _pieces(file: Path, chars: int) -> Iterator[str]:
    piece, size = "", min(_PIECE_CHARS, chars // 10)
    for paragraph in (line for document in read_documents(file) for line in document.split("\n")):
        piece += paragraph + "\n"
        if len(piece) >= size:
            yield piece.strip()
            chars, piece = chars - len(piece), ""
            if chars <= 0:
                return
