"""Which processor does the work. Finding out that there is no GPU costs no import of torch."""

import ctypes
import platform
import sys
from functools import cache

from engine.errors import EyeDxError

DEVICES = ("auto", "cpu", "cuda", "mps")
NAMES = {"cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}


def choose_device(wanted: str = "auto") -> str:
    if wanted not in DEVICES:
        raise EyeDxError(f"There is no device {wanted!r}. Choose from: {', '.join(DEVICES)}.")
    if wanted == "auto":
        return _gpu() or "cpu"
    if wanted not in ("cpu", _gpu()):
        raise EyeDxError(f"No {NAMES[wanted]} can be used on this computer. Choose auto or cpu.")
    return wanted


@cache
def _gpu() -> str | None:
    apple = sys.platform == "darwin" and platform.machine() == "arm64"
    if not apple:
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return None
    import torch

    if apple:
        return "mps" if torch.backends.mps.is_available() else None
    return "cuda" if torch.cuda.is_available() else None
