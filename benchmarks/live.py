"""Real speech at its real pace: the wait, and what quiet, times and clauses do to F1. `--text` is timed transcripts."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from benchmarks.common import Text, row
from harness.speech import SENTENCES
from judou import Punctuator
from judou.evaluation.live import Recording, Speech, Utterance, read_recordings, replay, score_live, speeches_of
from judou.files.documents import find_files
from judou.text.tokens import tokenize
from judou_stream.intake.memory import Memory
from judou_stream.intake.translator import Translator

#: Each row's unit, and how it is replayed.
_ROWS = {
    "Three tokens at a time": ("sentence", {"utterances": False}),
    "The same, as clauses": ("clause", {"utterances": False}),
    "The same, with no times": ("sentence", {"utterances": False, "times": False}),
    "The same, with no times or quiet": ("sentence", {"utterances": False, "times": False, "quiet": False}),
    "An utterance at a time": ("sentence", {"utterances": True}),
    "The same, with no quiet": ("sentence", {"utterances": True, "quiet": False}),
    "Utterances after their partials": ("sentence", {"utterances": True, "partials": True}),
    "Utterances with no times": ("sentence", {"utterances": True, "times": False}),
    "Utterances with no times or quiet": ("sentence", {"utterances": True, "times": False, "quiet": False}),
}
_ENDPOINT_SILENCE_MS, _ENDPOINT_LENGTH_MS = 1200, 20_000  # sherpa-onnx's defaults


def run(text: Text, arguments: Namespace) -> None:
    if text.path:
        files = {file.name: read_recordings(file) for file in find_files(text.path)}
    else:
        files = {"built-in": [Recording([Utterance(s, 5000 * n, 5000 * n + 4000) for n, s in enumerate(SENTENCES)])]}
    punctuators = {unit: Punctuator(arguments.model, device="cpu", unit=unit) for unit in ("sentence", "clause")}
    for name, recordings in files.items():
        row(name, "Core F1", "End F1", "Median wait", "p90", "Sentences", "In the reference", "% long", "There")
        for label, (unit, how) in _ROWS.items():
            row(label, *replay(punctuators[unit], recordings, **how))
        heard = [*map(_through_sherpa, speeches_of(recordings, utterances=False, times=True, partials=False))]
        for unit, punctuator in punctuators.items():
            row(f"sherpa-onnx's results, as {unit}s", *score_live(punctuator, heard, quiet=True))


def _through_sherpa(speech: Speech) -> Speech:
    """The same speech, as its adapter passes it on."""
    translator, (_, end) = Translator("sherpa-onnx", False, Memory()), speech.arrivals[-1]
    arrivals = [
        (at_ms, segment)
        for at_ms, result in _sherpa_results(speech)
        for segment in translator.segments([result], end.session_id or "")
    ]
    return speech._replace(arrivals=[*arrivals, (arrivals[-1][0], end)])


def _sherpa_results(speech: Speech) -> Iterator[tuple[int, dict[str, Any]]]:
    """What a greedy search would report: each result is the whole utterance so far."""
    tokens: list[str] = []
    starts_s: list[float] = []
    number = 0
    for (at_ms, piece), (_, following) in pairwise(speech.arrivals):
        new, start_ms = tokenize(piece.text or "").tokens, piece.start_ms or 0
        tokens = tokens + [f" {token}" if token.isascii() else token for token in new]
        starts_s = starts_s + [(start_ms + (at_ms - start_ms) * n / len(new)) / 1000 for n in range(len(new))]
        result = {"text": "".join(tokens), "tokens": tokens, "timestamps": starts_s, "segment": number}
        yield at_ms, result
        is_silent = following.start_ms is None or following.start_ms - at_ms >= _ENDPOINT_SILENCE_MS
        if is_silent or at_ms - 1000 * starts_s[0] >= _ENDPOINT_LENGTH_MS:
            yield at_ms + is_silent * _ENDPOINT_SILENCE_MS, result | {"is_final": True}
            tokens, starts_s, number = [], [], number + 1
