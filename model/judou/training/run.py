"""A training run: steps, the learning-rate schedule, and checkpoints that survive a kill."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from judou.errors import JudouError
from judou.training.batches import Batch, Batches
from judou.training.learner import Trainable
from judou.training.prepare import Prepared, stored_metadata
from judou.training.recipe import Schedule
from judou.training.tutor import Tutor

_WARM_UP = 50  # steps, or a tenth of the budget if that is less
_MOST_WORKERS = 6  # that make batches for a GPU


class Tally(msgspec.Struct):
    steps: int = 0
    tokens: int = 0
    seconds: float = 0.0


class Run:
    def __init__(
        self, learner: Trainable, schedule: Schedule, prepared: Prepared, device: str, tutor: Tutor | None = None
    ) -> None:
        self.schedule, self._tutor, self._device = schedule, tutor, device
        if device == "cuda":
            torch.set_float32_matmul_precision("high")
        self._corpus_tokens = int(np.diff(prepared.corpus.bounds) @ [source.weight > 0 for source in prepared.sources])
        self._batches = Batches(prepared, schedule, learner.vocabulary)
        learner.add_styles(len(self._batches.styles))
        self.learner = learner.to(device)
        self._optimisers = learner.optimisers(schedule)
        self._identity = f"{prepared.fingerprint} {learner.identity} {self._batches.styles} {schedule.ngram_rate > 0}"
        if schedule.optimiser != "muon":
            self._identity += f" {schedule.optimiser}"
        self._peak_rates = [group["lr"] for optimiser in self._optimisers for group in optimiser.param_groups]
        self.bf16 = learner.uses_bf16(device)
        self.tally = Tally()

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        tally, schedule = self.tally, self.schedule
        budgets = (
            (tally.seconds, 60 * schedule.minutes),
            (tally.steps, schedule.max_steps),
            (tally.tokens, schedule.max_passes * self._corpus_tokens),
        )
        return max(spent / budget for spent, budget in budgets if budget)

    @cached_property
    def _supply(self) -> Iterator[Batch]:
        """A GPU takes a batch faster than one core can make it."""
        forks = self._device == "cuda" and sys.platform == "linux"
        return self._batches.from_step(self.tally.steps, min((os.cpu_count() or 1) - 1, _MOST_WORKERS) if forks else 0)

    def step(self) -> float:
        """Learn from one batch, and return its loss."""
        began, tally = time.monotonic(), self.tally
        share = min(max((tally.steps + 1) / _WARM_UP, 10 * self.progress), 1.0)
        if 1 - self.progress < self.schedule.decay:
            share *= (1 - self.progress) / self.schedule.decay
        groups = (group for optimiser in self._optimisers for group in optimiser.param_groups)
        for group, peak in zip(groups, self._peak_rates, strict=True):
            group["lr"] = share * peak
        batch = next(self._supply)
        torch.manual_seed(self.schedule.seed << 32 | tally.steps)
        taught = self._tutor.teach(batch) if self._tutor else None
        with torch.autocast(self._device, torch.bfloat16, enabled=self.bf16):
            loss = self.learner.loss(self.learner(batch, self.schedule.dropout), batch, taught)
        if not loss.isfinite():
            raise JudouError(f"the loss is {loss.item()} at step {tally.steps}: lower the recipe's rates")
        self.learner.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.learner.network.parameters(), 1.0)
        for optimiser in self._optimisers:
            optimiser.step()
        tally.steps += 1
        tally.tokens += batch.ids.size
        tally.seconds += time.monotonic() - began
        return float(loss.item())

    def save(self, path: Path) -> None:
        tensors = {f"learner/{name}": tensor for name, tensor in self.learner.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": torch.as_tensor(value) for name, value in state.items()}
        tensors["drawn"] = torch.from_numpy(self._batches.drawn)
        metadata = {"identity": self._identity, "tally": msgspec.json.encode(self.tally).decode()}
        partial = path.with_suffix(".partial")
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, partial, metadata)
        partial.replace(path)

    def can_load(self, path: Path) -> bool:
        return stored_metadata(path)["identity"] == self._identity

    def load(self, path: Path) -> None:
        if not self.can_load(path):
            raise JudouError(
                f"{path} is from a run with other data or another network: train into a new folder, or give --overwrite"
            )
        self.tally = msgspec.json.decode(stored_metadata(path)["tally"], type=Tally)
        tensors = load_file(path)
        self._batches.drawn = tensors.pop("drawn").numpy().copy()
        self.learner.load_state_dict({name: tensors.pop(f"learner/{name}") for name in self.learner.state_dict()})
        states: list[dict[int, dict[str, Tensor | int]]] = [defaultdict(dict) for _ in self._optimisers]
        for key, tensor in tensors.items():
            number, index, name = key.split("/")
            states[int(number)][int(index)][name] = tensor.clone() if tensor.is_floating_point() else int(tensor)
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})
