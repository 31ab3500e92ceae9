"""Python runs one thread at a time. These keep the workers from holding up the window."""

import ctypes
import gc
import os
import sys
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# Painting calls into Python many times, and each call waits this long for a busy worker to yield.
SWITCH_INTERVAL = 0.0002
LONGEST_COLLECTION = 0.025  # seconds


class _CollectionWatch:
    """The garbage collector stops every thread while it scans, and a long worklist or torch gives
    it a lot to scan. So whatever survives a slow collection is left out of later ones."""

    began = 0.0

    def __call__(self, phase: str, details: dict[str, int]) -> None:
        if phase == "start":
            self.began = time.thread_time()
        elif details["generation"] == 2 and time.thread_time() - self.began > LONGEST_COLLECTION:
            gc.freeze()


def tune_interpreter() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.callbacks.append(_CollectionWatch())


@cache
def load_torch_libraries() -> None:
    """An import holds every thread for the half second that these take to load; a C call does not.

    Torch does the same for itself on Windows. If this fails, the import still loads them.
    """
    spec = find_spec("torch")
    if sys.platform == "linux" and spec and spec.origin:
        folder = Path(spec.origin).with_name("lib")
        for name, scope in ("torch_global_deps", os.RTLD_GLOBAL), ("torch", os.RTLD_LOCAL):
            ctypes.CDLL(None).dlopen(os.fsencode(folder / f"lib{name}.so"), scope | os.RTLD_NOW)
