"""From a recipe and a folder of text to a model folder."""

import logging
import time
from pathlib import Path
from statistics import fmean

import msgspec
import torch

from judou.backends import choose_device
from judou.backends.torch import TorchBackend, load_weights
from judou.documents import find_files, read_documents
from judou.errors import JudouError
from judou.evaluation import evaluate
from judou.folder import ModelFolder
from judou.options import Options
from judou.punctuator import Punctuator
from judou.training.export import pack_tables, write_folder
from judou.training.prepare import Prepared, prepare
from judou.training.recipe import Recipe
from judou.training.run import Run

log = logging.getLogger(__name__)

RUN_FOLDER = "run"  # inside the output: the prepared corpus and the checkpoint
_PROGRESS_SECONDS = 30
_SAVE_SECONDS = 5  # between checkpoints at least, and more where saving would take over a hundredth of the time
_HELD_OUT_CHARS = 50_000


def train(
    recipe: Recipe, data: Path, dev: Path | None, output: Path, base: ModelFolder | None, options: Options
) -> None:
    """Train, or resume the run that `output` holds. `base` is a model to fine-tune."""
    if base and base.path.resolve() == output.resolve():
        raise JudouError("the output folder is the model to fine-tune: choose another")
    torch.set_num_threads(options.threads)
    if base:
        recipe = msgspec.structs.replace(recipe, network=base.shape)
    dev_sets = {file.name: list(read_documents(file)) for file in find_files(dev)} if dev else _hold_out(data)
    (output / RUN_FOLDER).mkdir(parents=True, exist_ok=True)
    held_out = frozenset() if dev else frozenset(text for texts in dev_sets.values() for text in texts)
    prepared = prepare(recipe, data, output / RUN_FOLDER / "prepared.safetensors", base, held_out)
    device = choose_device(options.device)
    run = Run(recipe, prepared, device)
    log.info("training on %s in %s", device, "bf16" if run.bf16 else "fp32")
    if base:
        run.learner.network.load_state_dict(load_weights(base))
        _report("before", Punctuator(base.path, device=device, threads=options.threads), dev_sets)
    checkpoint = output / RUN_FOLDER / "checkpoint.safetensors"
    if checkpoint.exists():
        run.load(checkpoint)
        log.info("resumed at step %d", run.tally.steps)

    next_save = next_line = 0.0
    next_report = time.monotonic() + 60 * recipe.training.report_minutes
    losses = []
    while run.progress < 1:
        losses.append(run.step())
        now = time.monotonic()
        if now >= next_save:
            run.save(checkpoint)
            next_save = now + max(_SAVE_SECONDS, 100 * (time.monotonic() - now))
        if now >= next_line:
            tally = run.tally
            line = "%3.0f%%  step %d  %.1fM tokens  %.0f tokens/s  loss %.4f"
            log.info(
                line, 100 * run.progress, tally.steps, tally.tokens / 1e6, tally.tokens / tally.seconds, fmean(losses)
            )
            next_line, losses = now + _PROGRESS_SECONDS, []
        if now >= next_report:
            _report(f"at step {run.tally.steps}", _as_it_stands(run, prepared, options, device), dev_sets)
            next_report = time.monotonic() + 60 * recipe.training.report_minutes
    run.save(checkpoint)
    write_folder(output, run.learner, prepared.vocabulary, recipe, msgspec.structs.asdict(run.tally))
    _report("after", Punctuator(output, device=device, threads=options.threads), dev_sets)
    log.info("wrote %s", output)


def _hold_out(data: Path) -> dict[str, list[str]]:
    """With no dev text, every tenth document serves, up to a size that is quick to score."""
    texts, size = [], 0
    for number, text in enumerate((text for file in find_files(data) for text in read_documents(file)), 1):
        if number % 10 == 0:
            texts.append(text)
            if (size := size + len(text)) >= _HELD_OUT_CHARS:
                break
    if not texts:
        log.warning("fewer than 10 documents and no --dev: F1 is not measured")
    return {"held out": texts} if texts else {}


def _as_it_stands(run: Run, prepared: Prepared, options: Options, device: str) -> Punctuator:
    network = run.learner.network
    folder = ModelFolder(Path(), network.shape, prepared.vocabulary, pack_tables(run.learner))
    small = Options(threads=options.threads, cache_mb=1)
    return Punctuator(backend=TorchBackend(folder, small, device, network.state_dict()))


def _report(when: str, punctuator: Punctuator, dev_sets: dict[str, list[str]]) -> None:
    scores = {name: evaluate(punctuator, texts)["core"].f1 for name, texts in dev_sets.items()}
    if scores:
        parts = ", ".join(f"{name} {f1:.1f}" for name, f1 in scores.items())
        log.info("dev core F1 %s: %.2f (%s)", when, fmean(scores.values()), parts)
