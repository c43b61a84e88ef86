"""The eager torch backend: the fp32 reference on a CPU, and the base of the CUDA backend."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file

from judou.backends.base import Array, Backend, Indices
from judou.errors import JudouError
from judou.folder import WEIGHTS, ModelFolder
from judou.network import Cache, Dablstm
from judou.options import Options


def load_weights(folder: ModelFolder) -> dict[str, torch.Tensor]:
    try:
        return load_file(folder.path / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise JudouError(f"{folder.path} is not a whole model folder: {error}") from error


class TorchBackend(Backend):
    def __init__(
        self, folder: ModelFolder, options: Options, device: str, weights: dict[str, torch.Tensor] | None = None
    ) -> None:
        """`weights` take the place of the folder's, so that a model can be scored while it trains."""
        self._device = device
        self._dtype = torch.float16 if device == "cuda" and options.precision == "fast" else torch.float32
        super().__init__(folder, options.cache_mb, self._dtype.itemsize)
        torch.set_num_threads(options.threads)
        self._network = Dablstm(folder.shape).eval().requires_grad_(False).to(device, self._dtype)
        self._network.load_state_dict(weights or load_weights(folder))

    def _zeros(self, *shape: int) -> Array:
        if self._device == "cpu":
            return torch.from_numpy(np.zeros(shape, np.float32))  # torch.zeros would write every page at once
        return torch.zeros(shape, dtype=self._dtype, device=self._device)

    def _array(self, array: NDArray[Any]) -> Array:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._device)

    def _launch(self, indices: Indices, reach: int) -> NDArray[np.float32]:
        logits: torch.Tensor = self._advance(Indices(*map(self._array, indices)), reach)
        return logits.cpu().numpy()

    def _run(
        self, tokens: Array, ngrams: Array, settle: int, state: Array, age: Array, memory: list[Array]
    ) -> tuple[Array, Array, Array]:
        split = settle if 0 < settle < len(tokens) else None
        step = self._network(tokens.to(self._dtype), ngrams.to(self._dtype), Cache(state, tuple(memory), age), split)
        return step.logits.float(), step.state, step.memory
