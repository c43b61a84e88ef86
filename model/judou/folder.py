"""The model folder: what training writes and every backend reads. docs/formats.md describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from judou.errors import JudouError
from judou.shape import Shape
from judou.vocabulary import Vocabulary

FORMAT = 1
SHIPPED = Path(__file__).with_name("weights")
MANIFEST = "model.json"
VOCABULARY = "vocabulary.json"
TABLES = "tables.safetensors"
WEIGHTS = "network.safetensors"
GRAPH = "network.int8.onnx"
RECIPE = "recipe.toml"


class Versioned(msgspec.Struct):
    format: int


class Manifest(Versioned):
    network: Shape
    trained: dict[str, float] = {}  # for people to read: steps, tokens and seconds


class TokenList(msgspec.Struct):
    tokens: list[str]
    aliases: dict[str, str]


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    shape: Shape
    vocabulary: Vocabulary
    tables: dict[str, NDArray[Any]]  # `tokens` and `ngrams` in int8, each with a column of scales


def open_folder(path: Path | None = None) -> ModelFolder:
    """Open a model folder, or the one that ships in the package."""
    path = path or SHIPPED
    try:
        manifest = (path / MANIFEST).read_text("utf-8-sig")
        if (found := msgspec.json.decode(manifest, type=Versioned).format) != FORMAT:
            raise JudouError(f"the model in {path} has format {found}, and this judou reads {FORMAT}: upgrade judou")
        listed = msgspec.json.decode((path / VOCABULARY).read_bytes(), type=TokenList)
        tables = load_file(path / TABLES)
        vocabulary = Vocabulary(listed.tokens, listed.aliases, tables.pop("ngram_keys"))
        return ModelFolder(path, msgspec.json.decode(manifest, type=Manifest).network, vocabulary, tables)
    except (OSError, KeyError, SafetensorError, msgspec.DecodeError) as error:
        raise JudouError(f"{path} is not a whole model folder: {error}") from error
