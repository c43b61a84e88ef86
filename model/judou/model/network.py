"""The DABLSTM. This one definition serves training, CUDA and the ONNX export.

Tensors are laid out [token, session, feature], as LSTM kernels want them, except where a name's comment says otherwise.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from judou.model.shape import STREAMING, Design, Shape
from judou.model.vocabulary import MAX_TAGS, ORDERS
from judou.text.labels import HEAD_SIZES
from judou.text.single_label import SINGLE_LABELS

NGRAM_REACH = 4  # a token reads the n-grams that end on it and on the three tokens after it
_FAINTEST = -40.0  # a position bias that hides a token, yet keeps the softmax clear of slow subnormal numbers


class Cache(NamedTuple):
    """What a step needs of the tokens that are settled already."""

    state: Tensor  # [block, 2, session, width]: the forward LSTM's h and c at the last of them
    memory: tuple[Tensor, ...]  # for each block, [session, slot, 2 * head_width]: attention keys and values
    age: Tensor  # [session, slot]: how far each slot's token lies before the step; vast for an empty slot


class Step(NamedTuple):
    logits: Tensor  # the heads side by side
    state: Tensor  # as in `Cache`, after the step's settled tokens
    memory: Tensor  # [block, session, token, 2 * head_width] for every token of the step


def normalize(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])


class Recurrence(nn.Module):
    """One direction of an LSTM, over state packed as [2, session, width]."""

    def __init__(self, width: int, *, backward: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width)
        self.backward = backward
        nn.init.constant_(self.lstm.get_parameter("bias_ih_l0")[width : 2 * width], 0.5)  # start by remembering

    def forward(self, x: Tensor, state: Tensor | None = None, settle: int | None = None) -> tuple[Tensor, Tensor]:
        """The state that comes back lies after the first `settle` tokens, or after them all."""
        start = None if state is None else (state[:1].contiguous(), state[1:].contiguous())
        y, end = self.lstm(x.flip(0) if self.backward else x[:settle], start)
        if settle is not None:
            y = torch.cat([y, self.lstm(x[settle:], end)[0]])
        return y.flip(0) if self.backward else y, torch.cat(end)


class PlainRecurrence(nn.Module):
    """An RNN with no gates: the weakest of the paper's baselines."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rnn = nn.RNN(width, width)

    def forward(self, x: Tensor, state: None, settle: None) -> tuple[Tensor, Tensor]:
        y, end = self.rnn(x)
        return y, end


class Attention(nn.Module):
    """Multi-head self-attention whose heads share keys and values, which keeps a session's cache small."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.head_width = shape.heads, shape.head_width
        self.project = nn.Linear(shape.width, (shape.heads + 2) * shape.head_width)
        self.merge = nn.Linear(shape.heads * shape.head_width, shape.width)

    def forward(self, x: Tensor, bias: Tensor, memory: Tensor | None) -> tuple[Tensor, Tensor]:
        length, sessions, width = x.shape[0], x.shape[1], self.head_width
        queries, fresh = self.project(x).transpose(0, 1).split([self.heads * width, 2 * width], -1)
        queries = queries.reshape(sessions, -1, width) * width**-0.5  # a row for each token and head
        seen = fresh if memory is None else torch.cat([memory, fresh], 1)
        keys, values = seen.split(width, -1)
        if memory is None and length == 1:  # on CUDA, torch would hand this product to Triton, which needs a compiler
            mixed = values.expand_as(queries)
        else:
            mixed = (queries @ keys.transpose(1, 2) + bias).softmax(-1) @ values
        return self.merge(mixed.reshape(sessions, length, -1).transpose(0, 1)), fresh


class PlainAttention(nn.MultiheadAttention):
    """Each head has its own keys and values, and distance counts for nothing."""

    def forward(self, x: Tensor, bias: Tensor, memory: None) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        return super().forward(x, x, x, need_weights=False)[0], x.new_zeros(0)


class FeedForward(nn.Module):
    """Takes the place of attention, with as many weights."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, bias: Tensor, memory: None) -> tuple[Tensor, Tensor]:
        return self.layers(x), x.new_zeros(0)


class Block(nn.Module):
    """A Bi-LSTM with its two directions summed, then self-attention, each on a pre-norm residual if there are any."""

    def __init__(self, shape: Shape, design: Design, dropout: float) -> None:
        super().__init__()
        width = shape.width
        self.residuals = design.residuals
        self.onward = PlainRecurrence(width) if design.recurrence == "rnn" else Recurrence(width, backward=False)
        self.back = Recurrence(width, backward=True) if design.recurrence == "bilstm" else None
        self.attention: nn.Module | None = None
        if design.attention == "relative":
            self.attention = Attention(shape)
        elif design.attention == "plain":
            self.attention = PlainAttention(width, shape.heads, dropout)
        elif design.attention == "feed-forward":
            self.attention = FeedForward(width, dropout)

    def forward(
        self, x: Tensor, bias: Tensor, state: Tensor | None, memory: Tensor | None, settle: int | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        normal = normalize(x) if self.residuals else x
        onward, state = self.onward(normal, state, settle)
        assert state is not None
        x = x + onward if self.residuals else onward
        if self.back:
            x = x + self.back(normal)[0]
        if not self.attention:
            return x, state, x.new_zeros(0)
        attended, fresh = self.attention(normalize(x) if self.residuals else x, bias, memory)
        return x + attended if self.residuals else attended, state, fresh


class Dablstm(nn.Module):
    """Labels each token from its vector, those of the n-grams around it, and those of its tags."""

    slopes: Tensor

    def __init__(self, shape: Shape, design: Design = STREAMING, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.design, self.width = shape, design, shape.width
        inputs = shape.token_width + NGRAM_REACH * len(ORDERS) * shape.ngram_width + 2 * design.tag_width
        self.embed = nn.Linear(inputs, shape.width)
        self.blocks = nn.ModuleList(Block(shape, design, dropout) for _ in range(shape.blocks))
        self.head = nn.Linear(shape.width, len(SINGLE_LABELS) if design.single_label else sum(HEAD_SIZES))
        if design.tag_width:
            self.tags = nn.Sequential(nn.Embedding(MAX_TAGS, design.tag_width), nn.Flatten(2), nn.Dropout(dropout))
        # Attention fades with distance, so cached tokens stay valid as the window slides. Each head has its own
        # rate toward the past, and the rates toward the future run in the opposite order.
        rates = 2.0 ** -torch.linspace(1, 5, shape.heads)
        self.register_buffer("slopes", torch.stack([rates, rates.flip(0)])[:, :, None], persistent=False)

    def forward(
        self,
        tokens: Tensor,
        ngrams: Tensor,
        cache: Cache | None = None,
        settle: int | None = None,
        *,
        tags: Tensor | None = None,
        style: Tensor | None = None,
    ) -> Step:
        """Run on the tokens after `cache`. The returned state lies after the first `settle`, or after them all.

        `tokens` and `ngrams` are vectors, and `tags` are ids. `style` is added to each token, in training only.
        """
        length = tokens.shape[0]
        padded = functional.pad(ngrams, (0, 0, 0, 0, 0, NGRAM_REACH - 1))
        if self.design.sinusoids:
            tokens = tokens + _sinusoids(length, self.shape.token_width).to(tokens)
        tagged = [self.tags(tags)] if self.design.tag_width else []
        ahead = [padded[i : i + 1 - NGRAM_REACH or None] for i in range(1, NGRAM_REACH)]
        x = self.embed(torch.cat([tokens, ngrams, *ahead, *tagged], -1))
        if style is not None:
            x = x + style
        bias = self._position_bias(length, cache).to(x.dtype)
        states, memories = [], []
        for index, block in enumerate(self.blocks):
            past = (None, None) if cache is None else (cache.state[index], cache.memory[index])
            x, state, fresh = block(x, bias, *past, settle)
            states.append(state)
            memories.append(fresh)
        return Step(self.head(normalize(x) if self.design.residuals else x), torch.stack(states), torch.stack(memories))

    def _position_bias(self, length: int, cache: Cache | None) -> Tensor:
        """[session, token and head, key]"""
        places = torch.arange(length, dtype=torch.float32, device=self.slopes.device)
        keys = places[None]
        if cache is not None:
            keys = torch.cat([-cache.age, keys.expand(cache.age.shape[0], -1)], 1)
        ahead = keys[:, None, None, :] - places[:, None, None]
        return torch.minimum(ahead * self.slopes[0], ahead * -self.slopes[1]).clamp(min=_FAINTEST).flatten(1, 2)


def _sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] * 10_000 ** -(torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, None, :width]
