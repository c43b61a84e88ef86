"""Run the network on ONNX Runtime or torch, over caches that the backend holds."""

import ctypes
import sys
from importlib.util import find_spec

from judou.backends.base import Backend
from judou.errors import JudouError
from judou.folder import ModelFolder
from judou.options import Options


def open_backend(folder: ModelFolder, options: Options) -> Backend:
    device = choose_device(options.device)
    if device == "cpu" and options.precision == "fast":
        from judou.backends.onnx import OnnxBackend

        return OnnxBackend(folder, options)
    if not find_spec("torch"):
        raise JudouError("--precision fp32 needs torch: install judou with its `gpu` extra")
    from judou.backends.cuda import CudaBackend
    from judou.backends.torch import TorchBackend

    return (CudaBackend if device == "cuda" else TorchBackend)(folder, options, device)


def choose_device(wanted: str) -> str:
    if wanted != "cpu" and find_spec("torch") and _has_cuda():
        return "cuda"
    if wanted == "cuda":
        raise JudouError("--device cuda needs an NVIDIA GPU and judou's `gpu` extra")
    return "cpu"


def _has_cuda() -> bool:
    """Ask for the driver first: importing torch takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
