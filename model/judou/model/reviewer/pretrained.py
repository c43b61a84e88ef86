"""Find a pretrained BERT's files, check them, and read its weights."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from judou.errors import JudouError
from judou.model.shape import Size

log = logging.getLogger(__name__)

PIECES = "vocab.txt"
WEIGHTS = "model.safetensors"
EPSILON = 1e-12  # of every LayerNorm
_OLD_NAMES = {".gamma": ".weight", ".beta": ".bias"}

type Weights = dict[str, NDArray[Any]]


class Base(msgspec.Struct, frozen=True):
    """The BERT that an adapter was trained on."""

    name: str  # on the Hugging Face hub, or a folder
    layers: Size
    heads: Size
    checksums: dict[str, str]  # the SHA-256 of each file


def fetch(name: str, file: str) -> Path:
    """One file of the model that `name` is the folder of, or the name of on the hub."""
    if Path(name).is_dir():
        if not Path(name, file).is_file():
            raise JudouError(f"{name} has no {file}")
        return Path(name, file)
    if Path(name).is_absolute():
        raise JudouError(f"{name} is not a folder")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    try:
        downloaded = try_to_load_from_cache(name, file)  # so that a start never waits for the network in vain
        if isinstance(downloaded, str):
            return Path(downloaded)
        log.info("downloading %s of %s", file, name)
        # Behind a firewall this fails in seconds, where a download would go on trying for minutes.
        get_hf_file_metadata(hf_hub_url(name, file))
        return Path(hf_hub_download(name, file))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise JudouError(f"cannot get {file} of {name}: {error}") from error


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_base(base: Base, folder: str) -> tuple[list[str], Weights]:
    """Its word pieces, and its encoder's weights under Transformers' `BertModel` names. `folder` replaces the hub."""
    folder = os.path.expanduser(folder)  # noqa: PTH111
    if folder and not Path(folder).is_dir():
        raise JudouError(f"bert: {folder} is not a folder")
    try:
        paths = {file: fetch(folder or base.name, file) for file in (PIECES, WEIGHTS)}
    except JudouError as error:
        raise JudouError(
            f"this model needs the BERT {base.name}. Without a network, fetch its {PIECES} and {WEIGHTS} elsewhere "
            f"(`uvx hf download {base.name} {PIECES} {WEIGHTS} --local-dir FOLDER`), copy that folder here, and give "
            f"`--bert FOLDER`. HF_ENDPOINT names a mirror of the hub. The cause: {error}"
        ) from error
    for file, path in paths.items():
        if checksum(path) != base.checksums.get(file):
            raise JudouError(
                f"{path.resolve()} is not the {file} of {base.name} that this model was trained on, since its "
                "checksum differs: delete it and fetch it again"
            )
    return paths[PIECES].read_text("utf-8").removesuffix("\n").split("\n"), _read_weights(paths[WEIGHTS])


def _read_weights(path: Path) -> Weights:
    weights = {}
    with safe_open(path, "np") as file:
        for stored in file.keys():  # noqa: SIM118
            name = stored.removeprefix("bert.")
            for old, new in _OLD_NAMES.items():
                name = name.replace(old, new)
            if name.startswith(("embeddings.", "encoder.")):
                weights[name] = file.get_tensor(stored).astype(np.float32, copy=False)
    return weights
