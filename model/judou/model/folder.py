"""The model folder: what training writes and every backend reads. docs/formats.md describes it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from judou.errors import JudouError
from judou.model.shape import STREAMING, Design, Shape
from judou.model.vocabulary import Vocabulary

#: Format 2 adds `design`, `bert` and `hanlp`, 3 adds `reviewed`, and 4 an exit in the reviewer's adapter.
FORMAT = 4
ACCURATE = "accurate"  # the name of the shipped model with its reviewer
SHIPPED = Path(__file__).parents[1] / "weights"
MANIFEST = "model.json"
VOCABULARY = "vocabulary.json"
TABLES = "tables.safetensors"
WEIGHTS = "network.safetensors"
GRAPH = "network.int8.onnx"
RECIPE = "recipe.toml"
HANLP = "hanlp"
REVIEWER = "reviewer"


class Versioned(msgspec.Struct):
    format: int


class Manifest(Versioned, omit_defaults=True):
    network: Shape
    trained: dict[str, float] = {}  # for people to read: steps, tokens and seconds
    design: Design = STREAMING
    bert: dict[str, Any] = {}  # the configuration of a whole BERT in the DABLSTM's place, as 0.2.0 wrote them
    hanlp: str = ""  # the name of the model that finds the words, unless it lies in the folder
    reviewed: bool = False  # the folder holds an adapter for a BERT, which reviews the DABLSTM's marks

    @property
    def streams(self) -> bool:
        """Whether the model runs from caches. The others rerun their window."""
        return self.design == STREAMING and not self.bert


class TokenList(msgspec.Struct, omit_defaults=True):
    tokens: list[str]
    aliases: dict[str, str]
    tags: list[str] = []


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest
    vocabulary: Vocabulary
    tables: dict[str, NDArray[Any]]  # `tokens` and `ngrams` in int8, each with a column of scales
    weights: dict[str, Any] | None = None  # in place of the file's, so that a model can be scored while it trains

    @property
    def shape(self) -> Shape:
        return self.manifest.network

    @property
    def hanlp(self) -> str:
        return self.manifest.hanlp or str(self.path / HANLP)


def open_folder(path: Path | None = None) -> ModelFolder:
    """Open a model folder, or the one that ships in the package."""
    path = path or SHIPPED
    try:
        manifest = (path / MANIFEST).read_text("utf-8-sig")
        if (found := msgspec.json.decode(manifest, type=Versioned).format) not in range(1, FORMAT + 1):
            raise JudouError(
                f"the model in {path} has format {found}, and this judou reads 1 to {FORMAT}: upgrade judou"
            )
        listed = msgspec.json.decode((path / VOCABULARY).read_bytes(), type=TokenList)
        tables = load_file(path / TABLES)
        vocabulary = Vocabulary(listed.tokens, listed.aliases, tables.pop("ngram_keys"), listed.tags)
        return ModelFolder(path, msgspec.json.decode(manifest, type=Manifest), vocabulary, tables)
    except (OSError, KeyError, SafetensorError, msgspec.DecodeError) as error:
        raise JudouError(f"{path} is not a whole model folder: {error}") from error


def open_named(name: str) -> ModelFolder:
    """Open what the setting `model` names: a folder, the shipped model if it is empty, or `ACCURATE`."""
    if name in ("", ACCURATE):
        folder = open_folder()
        folder.manifest.reviewed = name == ACCURATE
        return folder
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not path.exists():
        raise JudouError(f"there is no model {name}: name a folder that `judou train` wrote, or `{ACCURATE}`")
    return open_folder(path)
