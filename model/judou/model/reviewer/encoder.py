"""A BERT's encoder and an adapter's heads, in torch. This one definition serves training, CUDA and fp32."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from judou.model.reviewer.adapter import EXIT_DENSE, EXIT_HEAD, HEAD, Description
from judou.model.reviewer.pretrained import EPSILON
from judou.text.labels import NONE


class Reading(NamedTuple):
    """Both are logits [window, token, mark]."""

    logits: Tensor
    at_exit: Tensor | None = None  # of every token, those that went on too


class Encoder:
    """`weights` have Transformers' `BertModel` names. They may hold an adapter's `a` and `b`, unmerged."""

    def __init__(self, description: Description, weights: Mapping[str, Tensor]) -> None:
        self._base, self._exit, self._weights = description.base, description.exit, weights

    def __call__(
        self, ids: Tensor, real: Tensor | None = None, *, style: Tensor | float = 0.0, dropout: float = 0.0
    ) -> Reading:
        """Read ids [window, token]. `real` is false for padding. `style` and `dropout` act on the last states."""
        x = self._lower_layers(ids, real)
        if not self._exit:
            return Reading(self._head(x, style, dropout))
        at_exit = self._linear(functional.gelu(self._linear(x, EXIT_DENSE)), EXIT_HEAD)
        going_on = at_exit.float().softmax(-1)[..., NONE] < 1 - self._exit.chance
        for layer in range(self._exit.layers, self._base.layers):
            x = self._upper_layer(x, f"encoder.layer.{layer}", real, going_on)
        return Reading(self._head(x, style, dropout).where(going_on[..., None], at_exit), at_exit)

    def _lower_layers(self, ids: Tensor, real: Tensor | None) -> Tensor:
        """Those that every token passes."""
        words, places, types = (
            self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        x = self._normalise(words[ids] + places[: ids.shape[1]] + types[0], "embeddings")
        for layer in range((self._exit or self._base).layers):
            x = self._whole_layer(x, f"encoder.layer.{layer}", real)
        return x

    def _whole_layer(self, x: Tensor, name: str, real: Tensor | None) -> Tensor:
        return self._feed(x, self._attend(self._linear(x, f"{name}.attention.self.query"), x, name, real), name)

    def _upper_layer(self, x: Tensor, name: str, real: Tensor | None, going_on: Tensor) -> Tensor:
        """The tokens that have left keep their states, and the others still attend to them."""
        if x.is_cuda:  # it works on them all, since a shape that followed the text would choose other kernels
            return self._whole_layer(x, name, real).where(going_on[..., None], x)
        own = x[going_on]
        queries = self._linear(own, f"{name}.attention.self.query")
        attended = self._attend(queries.new_zeros(x.shape).index_put([going_on], queries), x, name, real)
        return x.index_put([going_on], self._feed(own, attended[going_on], name))

    def _attend(self, queries: Tensor, x: Tensor, name: str, real: Tensor | None) -> Tensor:
        keys, values = (self._linear(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        query, key, value = (
            torch.unflatten(each, -1, (self._base.heads, -1)).transpose(1, 2) for each in (queries, keys, values)
        )
        mask = None if real is None else real[:, None, None]
        return functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)

    def _feed(self, x: Tensor, attended: Tensor, name: str) -> Tensor:
        """The rest of a layer, which takes each token by itself."""
        x = self._add_to(x, attended, f"{name}.attention.output")
        return self._add_to(x, functional.gelu(self._linear(x, f"{name}.intermediate.dense")), f"{name}.output")

    def _head(self, x: Tensor, style: Tensor | float, dropout: float) -> Tensor:
        return self._linear(functional.dropout(x, dropout) + style, HEAD)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weights = self._weights
        y = functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])
        if f"{name}.a" in weights:
            y = y + functional.linear(functional.linear(x, weights[f"{name}.a"]), weights[f"{name}.b"])
        return y

    def _add_to(self, residual: Tensor, x: Tensor, name: str) -> Tensor:
        return self._normalise(residual + self._linear(x, f"{name}.dense"), name)

    def _normalise(self, x: Tensor, name: str) -> Tensor:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, x.shape[-1:], gain, bias, EPSILON)
