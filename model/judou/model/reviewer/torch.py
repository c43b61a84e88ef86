"""The reviewer in torch: the fp32 reference on a CPU, and half precision on CUDA."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from judou.model.backends.base import Reviewer
from judou.model.backends.torch import working_type
from judou.model.reviewer.adapter import Adapter
from judou.model.reviewer.encoder import Encoder
from judou.model.reviewer.pieces import MAX_TOKENS, Pieces
from judou.model.reviewer.pretrained import read_base
from judou.options import Options

#: By device: the windows in a batch, and the number that their lengths are padded to a multiple of.
_BATCHES = {"cpu": (1, 1), "cuda": (32, 32)}


class TorchReviewer(Reviewer):
    """A batch's shape follows from a window's own length, so the same kernels serve the window in any company."""

    max_tokens = MAX_TOKENS

    def __init__(self, adapter: Adapter, aliases: Mapping[str, str], options: Options, device: str) -> None:
        torch.set_num_threads(options.threads)
        self.weight, self._device = adapter.description.weight, device
        self.rows, self.length_step = _BATCHES[device]
        pieces, weights = read_base(adapter.description.base, options.bert)
        adapter.merge_into(weights)
        dtype = working_type(device, options)
        tensors = {name: torch.from_numpy(array).to(device, dtype) for name, array in weights.items()}
        self._pieces, self._encoder = Pieces(pieces, aliases), Encoder(adapter.description, tensors)

    def review(self, windows: list[list[str]]) -> list[NDArray[np.float32]]:
        ids = [self._pieces.window(window) for window in windows]
        by_length: dict[int, list[int]] = defaultdict(list)
        for index, row in enumerate(ids):
            by_length[len(row) + -len(row) % self.length_step].append(index)
        logits: dict[int, NDArray[np.float32]] = {}
        for length, group in by_length.items():
            for start in range(0, len(group), self.rows):
                batch = group[start : start + self.rows]
                logits.update(zip(batch, self._run([ids[index] for index in batch], length), strict=True))
        return [logits[index] for index in range(len(windows))]

    def _run(self, windows: list[list[int]], length: int) -> list[NDArray[np.float32]]:
        ids, real = np.zeros((self.rows, length), np.int64), np.ones((self.rows, length), bool)
        for row, window in enumerate(windows):
            ids[row, : len(window)] = window
            real[row, len(window) :] = False
        reading = self._encoder(*(torch.from_numpy(array).to(self._device) for array in (ids, real)))
        logits = reading.logits.float().cpu().numpy()
        return [logits[row, 1 : len(window) - 1] for row, window in enumerate(windows)]
