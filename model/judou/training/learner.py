"""The network with its look-up tables, its loss and its optimisers."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from judou.network import Dablstm
from judou.shape import Shape
from judou.text.labels import HEAD_SIZES
from judou.training.batches import Batch
from judou.training.prepare import Prepared
from judou.training.recipe import Schedule

_HEAD_WEIGHTS = (1.0, 0.5, 0.5, 0.2)


class Learner(nn.Module):
    def __init__(self, shape: Shape, prepared: Prepared, styles: int, dropout: float) -> None:
        super().__init__()
        self.tokens = nn.Parameter(torch.tensor(prepared.token_vectors))
        self.ngrams = nn.Parameter(torch.tensor(prepared.ngram_vectors))
        self.styles = nn.Parameter(torch.zeros(styles, shape.width))  # row 0, the default, stays zero
        self.network = Dablstm(shape)
        self.dropout = dropout

    def forward(self, batch: Batch) -> Tensor:
        """The weighted loss of all heads."""
        ids, rows, labels, styles = (torch.from_numpy(array).to(self.tokens.device) for array in batch)
        tokens = functional.dropout(functional.embedding(ids, self.tokens), self.dropout)
        ngrams = functional.embedding(rows, self.ngrams, padding_idx=0, sparse=True).flatten(2)
        style = functional.embedding(styles, self.styles, padding_idx=0)
        logits = self.network(tokens, functional.dropout(ngrams, self.dropout), style=style).logits
        heads = zip(
            logits.flatten(0, 1).float().split(HEAD_SIZES, 1), labels.flatten(0, 1).T, _HEAD_WEIGHTS, strict=True
        )
        return torch.stack([weight * functional.cross_entropy(head, truth) for head, truth, weight in heads]).sum()

    def optimisers(self, schedule: Schedule) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices, sparse Adam for the n-grams, and Adam for the rest."""
        hidden = [*self.network.embed.parameters(), *self.network.blocks.parameters()]
        matrices = [parameter for parameter in hidden if parameter.ndim == 2]
        vectors = [*(parameter for parameter in hidden if parameter.ndim < 2), *self.network.head.parameters()]
        groups: list[dict[str, Any]] = [
            {"params": vectors},
            {"params": [self.tokens, self.styles], "lr": 3 * schedule.vector_rate},
        ]
        optimisers = [
            Muon(matrices, schedule.matrix_rate, schedule.weight_decay),
            torch.optim.Adam(groups, schedule.vector_rate, betas=(0.9, 0.99), fused=True),
        ]
        if self.ngrams.requires_grad_(schedule.ngram_rate > 0).requires_grad:
            optimisers.append(torch.optim.SparseAdam([self.ngrams], schedule.ngram_rate, betas=(0.0, 0.99)))
        return optimisers


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates. torch's own works in bf16, which most CPUs emulate very slowly."""

    def __init__(self, matrices: Iterable[Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 0.05)
                update = _orthogonal(matrix.grad.lerp(momentum, 0.95))
                scale = max(1.0, matrix.shape[0] / matrix.shape[1]) ** 0.5
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"] * scale)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push all singular values toward 1 by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
