"""FunASR's CT-Transformer punctuators, run by FunASR's own ONNX Runtime classes.

Without a folder of real weights, the network is built by FunASR's code in the published shape, with random weights.
It runs in full, and its answer is then replaced by the true marks, since its cost depends on where sentences end.
"""

import json
import logging
import subprocess
import sys
import time
import types
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from benchmarks.common import CACHE
from judou.text.labels import PLAIN, Label

PACKAGES = ["funasr==1.4.16", "funasr-onnx==0.4.3", "jieba==0.42.1"]
_HOME = CACHE / "peer"
_CLASSES = ["<unk>", "_", "，", "。", "？", "、"]
_STEP = 20  # tokens that it adds to its window at a time


def _import(name: str) -> Any:
    """Import one of its modules alone: the packages' own imports want a whole speech toolkit."""
    if not (_HOME / "funasr_onnx").exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", _HOME, *PACKAGES], check=True)
    if str(_HOME) not in sys.path:
        sys.path.append(str(_HOME))
        for package in ("funasr", "funasr_onnx"):
            sys.modules[package] = types.ModuleType(package)
            sys.modules[package].__path__ = [str(_HOME / package)]
        sys.modules["funasr.utils.load_utils"] = Mock()  # it loads audio
    with warnings.catch_warnings(action="ignore"):
        return import_module(name)


def _build(realtime: bool, weight_type: QuantType) -> Path:
    folder = _HOME / f"{'realtime' if realtime else 'offline'}-{weight_type.name}"
    if (folder / "tokens.json").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    _import("funasr.models.ct_transformer_streaming.encoder" if realtime else "funasr.models.sanm.encoder")
    models = _import(
        "funasr.models.ct_transformer_streaming.model" if realtime else "funasr.models.ct_transformer.model"
    )
    tokens = [*map(chr, range(0x4E00, 0xA000)), "<unk>"]
    encoder = "SANMVadEncoder" if realtime else "SANMEncoder"
    sizes = {"input_size": 256, "output_size": 256, "attention_heads": 8, "linear_units": 1024, "kernel_size": 11}
    shape = sizes | {"num_blocks": 3 if realtime else 4, "sanm_shfit": 5 if realtime else 0, "input_layer": "pe"}
    kind = models.CTTransformerStreaming if realtime else models.CTTransformer
    network = kind(encoder=encoder, encoder_conf=shape, vocab_size=len(tokens), punc_list=_CLASSES, embed_unit=256)
    network = network.export(encoder=encoder).eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            network.export_dummy_inputs(),
            folder / "model.onnx",
            opset_version=14,
            input_names=network.export_input_names(),
            output_names=network.export_output_names(),
            dynamic_axes=network.export_dynamic_axes(),
            dynamo=False,
        )
    logging.getLogger().setLevel(logging.ERROR)  # the quantiser advises a step that FunASR does not take
    quantize_dynamic(
        folder / "model.onnx", folder / "model_quant.onnx", ["MatMul"], per_channel=True, weight_type=weight_type
    )
    (folder / "config.yaml").write_text(json.dumps({"model_conf": {"punc_list": _CLASSES}}))
    (folder / "tokens.json").write_text(json.dumps(tokens))
    return folder


class Peer:
    """One setting of the peer, on one thread. `labels` are the true ones of the text that it will be given."""

    def __init__(self, folder: Path, realtime: bool, quantize: bool, labels: list[Label] | None) -> None:
        classes = _import("funasr_onnx.punc_bin")
        kind = classes.CT_Transformer_VadRealtime if realtime else classes.CT_Transformer
        self._model = kind(str(folder), quantize=quantize, intra_op_num_threads=1)
        self._read = self._stop = 0
        self._length = len(labels) if labels else sys.maxsize
        self.network_seconds = 0.0  # spent in the model's call alone
        self._truth = np.eye(len(_CLASSES))[[PLAIN[label.mark] + 1 for label in labels]] if labels else None
        self._infer, self._model.infer = self._model.infer, self._infer_truly

    def _infer_truly(self, ids: Any, *rest: Any) -> Any:
        began = time.perf_counter()
        answer = self._infer(ids, *rest)
        self.network_seconds += time.perf_counter() - began
        if self._truth is None:
            return answer
        self._read = min(self._read + _STEP, self._stop)
        return [self._truth.take(np.arange(self._read - ids.shape[1], self._read), 0, mode="wrap")[None]]

    def segment(self, text: str, place: int, state: dict[str, list[str]]) -> None:
        """`place` is where the text starts among the labels."""
        self._read = (place - len(state["cache"])) % self._length
        self._stop = self._read + len(state["cache"]) + len(text)
        self._model(text, state)

    def document(self, text: str, place: int) -> None:
        self._read = place % self._length
        self._stop = self._read + len(text)
        self._model(text)


def settings_of(realtime: bool, real_weights: Path | None, labels: list[Label]) -> dict[str, Peer]:
    """Every setting worth trying. FunASR's own export quantises to uint8, and int8 is faster on some CPUs."""
    if real_weights:
        return {name: Peer(real_weights, realtime, name == "int8", None) for name in ("fp32", "int8")}
    unsigned, signed = (_build(realtime, kind) for kind in (QuantType.QUInt8, QuantType.QInt8))
    folders = {"fp32": unsigned, "uint8": unsigned, "int8": signed}
    return {name: Peer(folder, realtime, name != "fp32", labels) for name, folder in folders.items()}
