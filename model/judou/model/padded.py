"""A DABLSTM whose step has a fixed length, of which only the first tokens are real.

How many are real, and how many of those settle, are read from a tensor. So the kernels that a step launches depend on
its padded length alone, and one CUDA graph serves every step that fits in it.
"""

import torch
from torch import Tensor, nn

from judou.model.network import Cache, Dablstm, Recurrence, Step


class Extent:
    """The counts, on the device, that all parts of the network read."""

    def __init__(self, device: torch.device) -> None:
        self._counts = torch.ones(2, 1, dtype=torch.int64, device=device)
        self.real, self.settle = self._counts

    def set(self, real: int, settle: int) -> None:
        self._counts.copy_(torch.tensor([[real], [settle]]))

    def places(self, length: int) -> Tensor:
        return torch.arange(length, device=self._counts.device)


class PaddedRecurrence(nn.Module):
    """Stands in for a `Recurrence`. It goes cell by cell, since a whole-sequence kernel gives only its last state."""

    def __init__(self, source: Recurrence, extent: Extent) -> None:
        super().__init__()
        self.lstm, self._backward, self._extent = source.lstm, source.backward, extent

    def forward(self, x: Tensor, state: Tensor | None = None, settle: None = None) -> tuple[Tensor, Tensor]:
        """The state that comes back lies after the tokens that settle."""
        order = self._extent.places(len(x))
        if self._backward:  # the real tokens from last to first, and then the padding
            order = torch.where(order < self._extent.real, self._extent.real - 1 - order, order)
        start = x.new_zeros(2, *x.shape[1:]) if state is None else state.contiguous()
        states = [(start[0], start[1])]
        for token in x.index_select(0, order):
            states.append(torch.lstm_cell(token, states[-1], *self.lstm.parameters()))
        outputs, cells = (torch.stack(column) for column in zip(*states, strict=True))
        settled = torch.cat([column.index_select(0, self._extent.settle) for column in (outputs, cells)])
        return outputs[1:].index_select(0, order), settled


class PaddedDablstm(Dablstm):
    def __init__(self, source: Dablstm) -> None:
        super().__init__(source.shape)
        self.eval().requires_grad_(False).to(source.head.weight).load_state_dict(source.state_dict())
        self.extent = Extent(source.head.weight.device)
        for block in self.blocks:
            for name, child in list(block.named_children()):
                if isinstance(child, Recurrence):
                    block.add_module(name, PaddedRecurrence(child, self.extent))

    def step(self, tokens: Tensor, ngrams: Tensor, cache: Cache) -> Step:
        padding = self.extent.places(len(tokens)) >= self.extent.real
        return self.forward(tokens, ngrams.masked_fill(padding[:, None, None], 0), cache)

    def _position_bias(self, length: int, cache: Cache | None) -> Tensor:
        bias = super()._position_bias(length, cache)
        cached = bias.shape[-1] - length
        return bias.masked_fill(self.extent.places(cached + length) >= cached + self.extent.real, -torch.inf)
