"""Let finished adapters teach: their BERTs' chances are mixed into the marks of each batch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from judou.model.reviewer.adapter import Adapter
from judou.model.reviewer.encoder import Encoder
from judou.model.reviewer.pretrained import read_base
from judou.text.labels import MARKS
from judou.training.batches import Batch
from judou.training.prepare import Prepared
from judou.training.recipe import Teacher
from judou.training.teacher import PieceReader, by_token


class Tutor:
    """`adapters` are listed by the `taught_by` of the sources that they teach. `base_folder` holds the BERT of the
    sources that name none.
    """

    def __init__(
        self, adapters: dict[str, Adapter], schedule: Teacher, prepared: Prepared, base_folder: str, device: str
    ) -> None:
        self._schedule, self._device = schedule, device
        self._berts: list[tuple[list[int], PieceReader, Encoder]] = []
        dtype = torch.float16 if device == "cuda" else torch.float32
        for name, adapter in adapters.items():
            listed, weights = read_base(adapter.description.base, "" if name else base_folder)
            adapter.merge_into(weights)
            tensors = {key: torch.from_numpy(array).to(device, dtype) for key, array in weights.items()}
            encoder = Encoder(adapter.description, tensors)
            sources = [number for number, source in enumerate(prepared.sources) if source.taught_by == name]
            self._berts.append((sources, PieceReader(listed, prepared.vocabulary), encoder))

    @torch.no_grad()
    def teach(self, batch: Batch) -> Tensor | None:
        """The chances to aim at [token, window, mark]. A spliced window, which no one BERT can read, keeps the text's
        marks. So does a batch of silences, unless the adapters learnt those.
        """
        if batch.silent and not self._schedule.silences:
            return None
        chances = functional.one_hot(torch.from_numpy(batch.labels[..., 0]).to(self._device), len(MARKS)).float()
        for sources, reader, encoder in self._berts:
            own = np.flatnonzero(np.isin(batch.sources, sources))
            if own.size:
                windows = torch.from_numpy(own).to(self._device)
                logits = by_token(encoder(reader.pieces(batch.ids[:, own], self._device)).logits)
                chances[:, windows] = chances[:, windows].lerp(logits.float().softmax(-1), self._schedule.share)
        return chances
