"""The reviewer on a CPU: ONNX Runtime, in int8."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from judou.errors import JudouError
from judou.model.backends.base import Reviewer
from judou.model.graphs import open_session
from judou.model.reviewer.adapter import Adapter
from judou.model.reviewer.cache import PIECES_KEY, cached_graph
from judou.model.reviewer.pieces import MAX_TOKENS, Pieces
from judou.options import Options

_BATCH_TOKENS = 384  # enough to pay for reading the weights; more would only spill out of a CPU's caches


class OnnxReviewer(Reviewer):
    max_tokens = MAX_TOKENS

    def __init__(self, adapter: Adapter, aliases: Mapping[str, str], options: Options) -> None:
        self.weight, self._adapter = adapter.description.weight, adapter
        path = cached_graph(adapter, options.bert)
        try:
            self._session = open_session(path, options.threads)
            pieces = self._session.get_modelmeta().custom_metadata_map[PIECES_KEY]
        except Exception as error:  # its errors share no narrower base
            raise JudouError(f"{path} is damaged: delete it, and it will be prepared again ({error})") from error
        self._pieces = Pieces(pieces.split("\n"), aliases)

    def review(self, windows: list[list[str]]) -> list[NDArray[np.float32]]:
        return [logits for batch in _batches(map(self._pieces.window, windows)) for logits in self._run(batch)]

    def _run(self, batch: list[list[int]]) -> Iterator[NDArray[np.float32]]:
        lengths = np.array([len(ids) for ids in batch])
        places = np.concatenate([np.arange(length) for length in lengths])
        states, *of_exit = self._session.run(None, {"ids": np.concatenate(batch), "places": places, "lengths": lengths})
        for start, stop in pairwise(accumulate(map(len, batch), initial=0)):
            tokens = slice(start + 1, stop - 1)
            logits = self._adapter.mark_logits(states[tokens])
            if of_exit:
                at_exit, going_on = of_exit
                logits = np.where(going_on[tokens, None], logits, at_exit[tokens])
            yield logits


def _batches(windows: Iterator[list[int]]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    size = 0
    for window in windows:
        if batch and size + len(window) > _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
        batch.append(window)
        size += len(window)
    if batch:
        yield batch
