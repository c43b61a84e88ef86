"""What a run trains: a network with its loss and its optimisers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from judou.model.backends.base import Array
from judou.model.folder import Manifest
from judou.model.network import Dablstm
from judou.model.vocabulary import Vocabulary
from judou.text.labels import HEAD_SIZES, MARKS
from judou.text.single_label import fold
from judou.training.batches import Batch
from judou.training.recipe import Schedule

_HEAD_WEIGHTS = (1.0, 0.5, 0.5, 0.2)


class Trainable(nn.Module, ABC):
    """A DABLSTM or a BERT's adapter. `network` holds the weights whose gradients are clipped."""

    network: nn.Module

    def __init__(self, vocabulary: Vocabulary, width: int) -> None:
        super().__init__()
        self.vocabulary, self._width = vocabulary, width

    def add_styles(self, count: int) -> None:
        self.styles = nn.Parameter(torch.zeros(count, self._width))  # row 0, the default, stays zero

    def style_vectors(self, batch: Batch) -> Tensor:
        return functional.embedding(torch.from_numpy(batch.styles).to(self.styles.device), self.styles, padding_idx=0)

    @abstractmethod
    def forward(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        """Logits [token, window, class]: those of all the heads side by side, or of the marks alone."""

    @abstractmethod
    def optimisers(self, schedule: Schedule) -> list[torch.optim.Optimizer]: ...

    @property
    @abstractmethod
    def identity(self) -> str:
        """What a checkpoint must have been written for, if it is to be resumed."""

    def uses_bf16(self, device: str) -> bool:
        return bf16_pays(device)

    def loss(self, logits: Tensor, batch: Batch, taught: Tensor | None = None) -> Tensor:
        """The weighted loss of the heads. Chances that are `taught` take the place of the text's own marks."""
        logits = logits.flatten(0, 1).float()
        targets = list(torch.from_numpy(batch.labels).to(logits.device).flatten(0, 1).T)
        if taught is not None:
            targets[0] = taught.flatten(0, 1)
        split = [logits] if logits.shape[1] == len(MARKS) else torch.split(logits, HEAD_SIZES, 1)
        heads = zip(split, targets, _HEAD_WEIGHTS, strict=False)
        losses = [weight * functional.cross_entropy(head, truth, reduction="none") for head, truth, weight in heads]
        weights = torch.from_numpy(batch.weights).to(logits.device).flatten()
        return (torch.stack(losses) * weights).sum() / weights.sum()


class Learner(Trainable):
    """A DABLSTM. `manifest` describes the network, and `vocabulary` the rows of its two tables."""

    network: Dablstm

    def __init__(
        self, manifest: Manifest, network: Dablstm, vocabulary: Vocabulary, tokens: Array, ngrams: Array
    ) -> None:
        super().__init__(vocabulary, network.width)
        self.manifest, self.network = manifest, network
        self.tokens = nn.Parameter(torch.as_tensor(tokens).clone())
        self.ngrams = nn.Parameter(torch.as_tensor(ngrams).clone())
        self.add_styles(1)

    @property
    def identity(self) -> str:
        return str(self.manifest.network) + ("" if self.manifest.streams else f" {self.manifest.design}")

    def forward(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        inputs = (batch.ids, batch.ngrams, batch.tags)
        ids, rows, tags = (torch.from_numpy(array).to(self.tokens.device) for array in inputs)
        tokens = functional.dropout(functional.embedding(ids, self.tokens), dropout)
        ngrams = functional.embedding(rows, self.ngrams, padding_idx=0, sparse=True).flatten(2)
        step = self.network(tokens, functional.dropout(ngrams, dropout), tags=tags, style=self.style_vectors(batch))
        logits: Tensor = step.logits
        return logits

    def uses_bf16(self, device: str) -> bool:
        """Not on CUDA, where autocast would run the LSTMs in fp16, which is too narrow for their gradients."""
        return device != "cuda" and bf16_pays(device)

    def loss(self, logits: Tensor, batch: Batch, taught: Tensor | None = None) -> Tensor:
        if not self.manifest.design.single_label:
            return super().loss(logits, batch, taught)
        truth = torch.from_numpy(fold(batch.labels)).flatten().to(logits.device)
        return functional.cross_entropy(logits.flatten(0, 1).float(), truth)

    def optimisers(self, schedule: Schedule) -> list[torch.optim.Optimizer]:
        """N-grams always have sparse Adam."""
        hidden = [parameter for name, parameter in self.network.named_parameters() if not name.startswith("head.")]
        optimisers = dense_optimisers(schedule, hidden, [*self.network.head.parameters()], [self.tokens, self.styles])
        if self.ngrams.requires_grad_(schedule.ngram_rate > 0 and self.ngrams.numel() > 0).requires_grad:
            optimisers.append(torch.optim.SparseAdam([self.ngrams], schedule.ngram_rate, betas=(0.0, 0.99)))
        return optimisers


def dense_optimisers(
    schedule: Schedule, hidden: list[nn.Parameter], head: list[nn.Parameter], tables: list[nn.Parameter]
) -> list[torch.optim.Optimizer]:
    """The hidden layers learn at the matrix rate, and the rest at the vector rate. Muon takes only matrices, and
    leaves the rest to Adam.
    """
    groups: list[dict[str, Any]]
    if schedule.optimiser == "muon":
        groups = [
            {"params": [*(parameter for parameter in hidden if parameter.ndim < 2), *head]},
            {"params": tables, "lr": 3 * schedule.vector_rate},
        ]
        return [
            Muon([p for p in hidden if p.ndim == 2], schedule.matrix_rate, schedule.weight_decay),
            torch.optim.Adam(groups, schedule.vector_rate, betas=(0.9, 0.99), fused=True),
        ]
    groups = [
        {"params": hidden, "lr": schedule.matrix_rate, "weight_decay": schedule.weight_decay},
        {"params": head + tables, "lr": schedule.vector_rate, "weight_decay": 0.0},
    ]
    if schedule.optimiser == "adam":
        return [torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)]
    return [torch.optim.Adadelta(groups, rho=0.95)]


def bf16_pays(device: str) -> bool:
    """Only hardware that multiplies bf16 natively gains from it."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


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
