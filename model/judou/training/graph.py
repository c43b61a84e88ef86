"""Export a DABLSTM to ONNX, with its LSTMs in int8.

ONNX Runtime's int8 LSTM takes one scale from the range of a whole batch, which would let one session change
another's result. So each LSTM gets two more inputs and two more units that always sit at the ends of the range.
The scale is then a constant, and a session's result is the same, bit for bit, in any company.
"""

import copy
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from judou.model.network import Cache, Dablstm, Recurrence, Step
from judou.model.shape import CONTEXT, Shape
from judou.model.vocabulary import ORDERS
from judou.training.gate import GateNetwork

_INPUT_RANGE = 6.0  # of a normalised input
_WEIGHT_RANGE = 63  # 7 bits, because AVX2 saturates on sums of full 8-bit products
_SATURATED = 30.0  # a gate's bias, or a cell's value, that holds it wide open


class PinnedRecurrence(nn.Module):
    """Stands in for a `Recurrence` during export."""

    def __init__(self, source: Recurrence) -> None:
        super().__init__()
        self.width = width = source.lstm.hidden_size
        self.direction = "reverse" if source.backward else "forward"
        weights = source.lstm.state_dict()
        for name in ("ih", "hh"):
            matrix = functional.pad(_by_gate(weights[f"weight_{name}_l0"]), (0, 2, 0, 2)).flatten(0, 1)
            scale = matrix.abs().amax(1).clamp(min=1e-8) / _WEIGHT_RANGE
            self.register_buffer(name, (matrix.T / scale).round().to(torch.int8)[None].contiguous())
            self.register_buffer(f"{name}_scale", scale[None])
        signs = torch.tensor([1.0, -1.0])
        pins = _SATURATED * torch.stack([signs.abs(), signs.abs(), signs.abs(), signs])
        bias = torch.cat([_by_gate(weights["bias_ih_l0"] + weights["bias_hh_l0"]), pins], 1).flatten()
        self.bias = nn.Buffer(torch.cat([bias, torch.zeros_like(bias)])[None])
        self.zero_points = nn.Buffer(torch.zeros(1, 4 * (width + 2), dtype=torch.int8))
        self.input_pins = nn.Buffer(functional.pad(_INPUT_RANGE * signs, (width, 0)))
        self.start = nn.Buffer(functional.pad(torch.stack([signs, _SATURATED * signs]), (width, 0))[:, None])

    def forward(self, x: Tensor, state: Tensor | None = None, settle: int | None = None) -> tuple[Tensor, Tensor]:
        x = functional.pad(x.clamp(-_INPUT_RANGE, _INPUT_RANGE), (0, 2)) + self.input_pins  # once for a block
        start = self.start.expand(2, x.shape[1], -1) if state is None else functional.pad(state, (0, 2)) + self.start
        y, *end = self._run(x[:settle], *start.chunk(2))
        if settle is not None:
            y = torch.cat([y, self._run(x[settle:], *end)[0]])
        return y.squeeze(1)[..., : self.width], torch.cat(end)[..., : self.width]

    def _run(self, x: Tensor, h: Tensor, c: Tensor) -> Sequence[Tensor]:
        """The outputs, and the last h and c."""
        ih, hh, ih_scale, hh_scale = map(self.get_buffer, ("ih", "hh", "ih_scale", "hh_scale"))
        return torch.onnx.ops.symbolic_multi_out(
            "com.microsoft::DynamicQuantizeLSTM",
            [x, ih, hh, self.bias, None, h, c, None, ih_scale, self.zero_points, hh_scale, self.zero_points],
            {"hidden_size": self.width + 2, "direction": self.direction},
            dtypes=[torch.float32] * 3,
            shapes=[(x.shape[0], *h.shape), h.shape, c.shape],
            version=1,
        )


class _Streaming(nn.Module):
    """Flattens the network's arguments into named tensors. `settle` is passed as a tensor's length."""

    def __init__(self, network: Dablstm) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).cpu()
        for block in self.network.blocks:
            for name, child in list(block.named_children()):
                if isinstance(child, Recurrence):
                    block.add_module(name, PinnedRecurrence(child))

    def forward(
        self, tokens: Tensor, ngrams: Tensor, settle: Tensor, state: Tensor, age: Tensor, memory: list[Tensor]
    ) -> Step:
        step: Step = self.network(tokens, ngrams, Cache(state, tuple(memory), age), settle.shape[0])
        return step


def write_graph(network: Dablstm, path: Path) -> None:
    shape = network.shape
    length, sessions, free = 7, 5, torch.export.Dim.DYNAMIC
    both = {0: free, 1: free}
    examples = (
        torch.zeros(length, sessions, shape.token_width),
        torch.zeros(length, sessions, len(ORDERS) * shape.ngram_width),
        torch.zeros(3),
        torch.zeros(shape.blocks, 2, sessions, shape.width),
        torch.zeros(sessions, CONTEXT),
        [torch.zeros(sessions, CONTEXT, 2 * shape.head_width) for _ in range(shape.blocks)],
    )
    sizes = (both, both, {0: free}, {2: free}, both, [both] * shape.blocks)
    onnx.save(_export(_Streaming(network), examples, sizes, ["logits", "next_state", "next_memory"]), path)


def write_gate(gate: GateNetwork, shape: Shape, path: Path) -> None:
    examples = (torch.zeros(9, shape.token_width), torch.zeros(9, len(ORDERS) * shape.ngram_width))
    free = {0: torch.export.Dim.DYNAMIC}
    onnx.save(_export(gate, examples, (free, free), ["chances"]), path)


def _export(module: nn.Module, examples: tuple[Any, ...], sizes: tuple[Any, ...], outputs: list[str]) -> Any:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional packages that it did not find
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            examples,
            dynamic_shapes=sizes,
            output_names=outputs,
            opset_version=20,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]  # stack traces, with the trainer's paths in them
    return model


def _by_gate(weights: Tensor) -> Tensor:
    """Split torch's gates (input, forget, cell, output) and put them in ONNX's order."""
    return torch.stack(weights.chunk(4))[[0, 3, 1, 2]]
