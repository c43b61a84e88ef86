"""Write a learner as a model folder."""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save
from torch import Tensor

from judou.model import folder
from judou.model.gate import GATE
from judou.model.reviewer.adapter import DESCRIPTION, TENSORS, Adapter, write_adapter
from judou.training.gate import GateNetwork
from judou.training.graph import write_gate, write_graph
from judou.training.learner import Learner
from judou.training.recipe import Recipe


def pack_tables(learner: Learner) -> dict[str, NDArray[Any]]:
    tables: dict[str, NDArray[Any]] = {}
    for name in ("tokens", "ngrams"):
        vectors = _array(learner.get_parameter(name))
        scales = np.maximum(np.abs(vectors).max(1, keepdims=True, initial=0), 1e-8) / 127
        tables[name] = np.rint(vectors / scales).astype(np.int8)
        tables[f"{name}_scale"] = scales
    return tables


def as_folder(learner: Learner) -> folder.ModelFolder:
    """The learner as it stands, for a torch backend."""
    weights = learner.network.state_dict()
    return folder.ModelFolder(Path(), learner.manifest, learner.vocabulary, pack_tables(learner), weights)


def write_folder(
    path: Path,
    learner: Learner,
    recipe: Recipe,
    trained: dict[str, float],
    adapter: Adapter | None = None,
    gate: GateNetwork | None = None,
) -> None:
    _unfinish(path)
    manifest, vocabulary = msgspec.structs.replace(learner.manifest, trained=trained), learner.vocabulary
    if manifest.streams:
        write_graph(learner.network, path / folder.GRAPH)
    if gate:
        write_gate(gate, manifest.network, path / GATE)
    if manifest.hanlp and Path(manifest.hanlp).is_dir():  # the model is of no use without it
        if Path(manifest.hanlp).resolve() != (path / folder.HANLP).resolve():
            shutil.copytree(manifest.hanlp, path / folder.HANLP, dirs_exist_ok=True)
        manifest.hanlp = ""
    for name, content in {
        folder.TABLES: save({**pack_tables(learner), "ngram_keys": vocabulary.ngrams}),
        folder.WEIGHTS: save({name: _array(tensor) for name, tensor in learner.network.state_dict().items()}),
        folder.VOCABULARY: msgspec.json.encode(
            folder.TokenList(vocabulary.tokens, vocabulary.aliases, list(vocabulary.tags))
        ),
    }.items():
        (path / name).write_bytes(content)
    _finish(path, manifest, recipe, adapter)


def write_copy(path: Path, base: folder.ModelFolder, recipe: Recipe, adapter: Adapter) -> None:
    """Write the DABLSTM of `base` as it is, with an adapter beside it."""
    _unfinish(path)
    for file in base.path.iterdir():
        if file.is_file() and file.name != folder.MANIFEST:
            shutil.copyfile(file, path / file.name)
    _finish(path, base.manifest, recipe, adapter)


def _unfinish(path: Path) -> None:
    """The manifest goes first and comes back last, so that a folder cut short by a kill does not open."""
    path.mkdir(parents=True, exist_ok=True)
    for name in (folder.MANIFEST, folder.GRAPH, GATE):
        (path / name).unlink(missing_ok=True)
    remove_files(path / folder.REVIEWER, DESCRIPTION, TENSORS)


def _finish(path: Path, manifest: folder.Manifest, recipe: Recipe, adapter: Adapter | None) -> None:
    if adapter:
        write_adapter(path / folder.REVIEWER, adapter)
    manifest = msgspec.structs.replace(manifest, reviewed=bool(adapter), format=_oldest_format(manifest, adapter))
    (path / folder.RECIPE).write_bytes(msgspec.toml.encode(recipe))
    (path / folder.MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def _oldest_format(manifest: folder.Manifest, adapter: Adapter | None) -> int:
    """Of those that can hold the model, so that older releases read all that they can."""
    if adapter:
        return 4 if adapter.description.exit else 3
    return 1 if manifest.streams else 2


def remove_files(path: Path, *names: str) -> None:
    """Remove a folder's files by name, and then the folder, unless it holds anything else."""
    for name in names:
        (path / name).unlink(missing_ok=True)
    if path.is_dir() and not any(path.iterdir()):
        path.rmdir()


def _array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().cpu().numpy()
