"""Choose between CUDA and the CPU, and trust CUDA only once it has given the CPU's marks."""

import ctypes
import logging
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from judou.errors import JudouError
from judou.text.labels import MARKS

log = logging.getLogger(__name__)

type Device = Literal["cpu", "cuda"]

#: What a model is tried on.
PROBE = list(
    "喂你好请问是王老师吗对我就是你哪位我是小林上周跟您约过今天下午见面的哦想起来了你到哪儿了已经到门口了不过保安不让进"
    "那你等一下我马上下来接你要是方便的话顺便把上次那本书也带上吧好的没问题那我们一会儿见路上小心"
)
#: How far the chances of a token's marks may lie from the CPU's. Rounding to int8 moves them by a tenth of this.
_MEAN_DISTANCE, _GREATEST_DISTANCE = 0.03, 0.5


def choose_device(wanted: str) -> Device:
    """`auto` is CUDA if torch can run a kernel there."""
    if wanted == "cpu":
        return "cpu"
    if not (find_spec("torch") and _has_cuda()):
        if wanted == "cuda":
            raise JudouError("--device cuda needs an NVIDIA GPU and judou's `gpu` extra")
        return "cpu"
    try:
        _run_a_kernel()
    except Exception as error:  # torch and its drivers share no narrower base
        _give_up(wanted, f"torch cannot run on this GPU, and its usual wheels need sm_75 or later: {error}")
        return "cpu"
    return "cuda"


def open_checked[Part](
    wanted: str, open_on: Callable[[Device], Part], probe: Callable[[Part], NDArray[np.float32]]
) -> Part:
    """Open a part of a model on the device that is `wanted`. `probe` gives the part's logits [token, class]."""
    device = choose_device(wanted)
    on_cpu = open_on("cpu")
    if device == "cpu":
        return on_cpu
    expected = _chances(probe(on_cpu))
    try:
        on_cuda = open_on("cuda")
        distances = np.abs(_chances(probe(on_cuda)) - expected).sum(-1) / 2
    except Exception as error:
        _give_up(wanted, f"CUDA failed its check: {error}")
        return on_cpu
    if distances.mean() < _MEAN_DISTANCE and distances.max() < _GREATEST_DISTANCE:
        log.info("%s gave the CPU's marks, and runs on CUDA", type(on_cuda).__name__)
        return on_cuda
    _give_up(wanted, f"CUDA's marks are not the CPU's: their chances differ by up to {distances.max():.2f}")
    return on_cpu


def _give_up(wanted: str, cause: str) -> None:
    if wanted == "cuda":
        raise JudouError(f"--device cuda: {cause}")
    log.warning("running on the CPU, since %s", cause)


def _chances(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    marks = logits[..., : len(MARKS)]
    odds = np.exp(marks - marks.max(-1, keepdims=True))
    chances: NDArray[np.float32] = odds / odds.sum(-1, keepdims=True)
    return chances


def _has_cuda() -> bool:
    """Ask for the driver first: importing torch takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _run_a_kernel() -> None:
    """torch calls a GPU available even if it has no code for it."""
    import torch

    torch.ones(2, device="cuda").sum().item()
