"""Fit a gate to a trained DABLSTM's look-up tables."""

import logging
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from judou.model.gate import REACH
from judou.text.labels import SENTENCE_ENDS
from judou.training.batches import Batch, Batches
from judou.training.learner import Learner
from judou.training.prepare import Prepared
from judou.training.recipe import Schedule

log = logging.getLogger(__name__)

_WIDTH = 48
_RATE = 0.004
_STEPS = 3000
_FEWEST_RUN_STEPS = 1000


class GateNetwork(nn.Module):
    """One hidden layer over the vectors of a token and of the `REACH` tokens after it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, (REACH + 1) * _WIDTH)
        self.head = nn.Linear(_WIDTH, 2)

    def logits(self, tokens: Tensor, ngrams: Tensor) -> Tensor:
        """Of any mark and of a sentence end, for all but the last `REACH` tokens of the first axis."""
        length = tokens.shape[0] - REACH
        parts = self.hidden(torch.cat([tokens, ngrams], -1)).split(_WIDTH, -1)
        hidden = parts[0][:length]
        for ahead in range(1, REACH + 1):
            hidden = hidden + parts[ahead][ahead : ahead + length]
        logits: Tensor = self.head(hidden.relu())
        return logits

    def forward(self, tokens: Tensor, ngrams: Tensor) -> Tensor:
        return self.logits(tokens, ngrams).sigmoid()


def gate_for(learner: Learner, prepared: Prepared, schedule: Schedule, run_steps: int) -> GateNetwork | None:
    """None for a design that has no use for a gate, and after a run that the fit would take longer than."""
    if not learner.manifest.streams or run_steps < _FEWEST_RUN_STEPS:
        return None
    log.info("fitting the gate")
    plain = Schedule(homophones=schedule.homophones, ngram_dropout=schedule.ngram_dropout, seed=schedule.seed)
    batches = Batches(prepared, plain, learner.vocabulary).from_step(0)
    return fit_gate(learner.tokens.data.cpu(), learner.ngrams.data.cpu(), batches, _STEPS)


def fit_gate(tokens: Tensor, ngrams: Tensor, batches: Iterable[Batch], steps: int) -> GateNetwork:
    """`tokens` and `ngrams` are the tables, which stay as they are."""
    torch.manual_seed(0)
    gate = GateNetwork(tokens.shape[1] + 2 * ngrams.shape[1])
    optimiser = torch.optim.Adam(gate.parameters(), _RATE)
    rates = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _, batch in zip(range(steps), batches, strict=False):
        marks = batch.labels[:-REACH, :, 0]
        truth = torch.from_numpy(np.stack([marks > 0, np.isin(marks, SENTENCE_ENDS)], -1)).float()
        logits = gate.logits(tokens[torch.from_numpy(batch.ids)], ngrams[torch.from_numpy(batch.ngrams)].flatten(2))
        optimiser.zero_grad()
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(logits, truth))
        optimiser.step()
        rates.step()
    return gate
