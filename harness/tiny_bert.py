"""A BERT of two layers with random weights, and a model folder that it reviews."""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import save_file

from harness.speech import SENTENCES
from judou.model.folder import FORMAT, MANIFEST, REVIEWER, SHIPPED, open_folder
from judou.model.reviewer.adapter import Adapter, Description, Exit, write_adapter
from judou.model.reviewer.pretrained import PIECES, WEIGHTS, Base, checksum

WIDTH, LAYERS, HEADS = 48, 2, 2
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "api", "ip", "iphone", *sorted(set("".join(SENTENCES).lower()))]
_LINEAR = {
    **{f"attention.{name}": (WIDTH, WIDTH) for name in ("self.query", "self.key", "self.value", "output.dense")},
    "intermediate.dense": (2 * WIDTH, WIDTH),
    "output.dense": (WIDTH, 2 * WIDTH),
}


def write_bert(path: Path) -> Path:
    """As the hub has bert-base-chinese: with a prefix, and LayerNorms under their old names."""
    chance = np.random.default_rng(0)
    tables = {"word": (len(VOCABULARY), 1.0), "position": (512, 0.3), "token_type": (2, 0.1)}
    weights = {
        f"embeddings.{name}_embeddings.weight": chance.normal(0, scale, (rows, WIDTH))
        for name, (rows, scale) in tables.items()
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in _LINEAR.items():
            weights[f"{layer}.{name}.weight"] = chance.normal(0, 0.1, shape)
            weights[f"{layer}.{name}.bias"] = chance.normal(0, 0.1, shape[0])
    for name in norms:
        weights[f"{name}.LayerNorm.gamma"] = chance.normal(1, 0.1, WIDTH)
        weights[f"{name}.LayerNorm.beta"] = chance.normal(0, 0.1, WIDTH)
    path.mkdir(parents=True)
    save_file({f"bert.{name}": array.astype(np.float32) for name, array in weights.items()}, path / WEIGHTS)
    (path / PIECES).write_text("\n".join(VOCABULARY) + "\n", "utf-8")
    sizes = {"hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "vocab_size": len(VOCABULARY)}
    config = {"model_type": "bert", "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, **sizes}
    (path / "config.json").write_text(json.dumps(config))
    return path


def write_reviewed(path: Path, bert: Path, name: str = "", *, exit_chance: float | None = None) -> Path:
    """The shipped DABLSTM, with a random adapter for the top layer of `bert`, which the folder calls `name`."""
    chance = np.random.default_rng(1)
    top = f"encoder.layer.{LAYERS - 1}"
    shapes = {"head.weight": (8, WIDTH), "head.bias": (8,), f"{top}.output.LayerNorm.bias": (WIDTH,)}
    for linear, (outputs, inputs) in _LINEAR.items():
        shapes |= {f"{top}.{linear}.a": (4, inputs), f"{top}.{linear}.b": (outputs, 4)}
    if exit_chance is not None:
        shapes |= {"exit.dense.weight": (16, WIDTH), "exit.dense.bias": (16,)}
        shapes |= {"exit.head.weight": (8, 16), "exit.head.bias": (8,)}
    tensors = {name: chance.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items()}
    base = Base(name or str(bert), LAYERS, HEADS, {file: checksum(bert / file) for file in (PIECES, WEIGHTS)})
    shutil.copytree(SHIPPED, path)
    description = Description(base, 0.75, exit=None if exit_chance is None else Exit(LAYERS - 1, exit_chance))
    write_adapter(path / REVIEWER, Adapter(description, tensors))
    manifest = msgspec.structs.replace(open_folder().manifest, format=FORMAT, reviewed=True)
    (path / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return path
