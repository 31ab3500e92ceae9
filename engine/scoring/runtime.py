"""Runs a torch module quickly, on whichever device there is."""

import logging
import threading
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.scoring.compiling import Builder, Function, agrees, compiled
from engine.scoring.devices import NAMES, choose_device

if TYPE_CHECKING:
    from torch import nn

CUDA_BATCH = 4  # one example from each thread that decodes


@dataclass(eq=False)
class _Call:
    key: str
    build: Builder
    input: NDArray
    half: bool
    outputs: tuple[NDArray, ...] = ()


class Runtime:
    """Safe to call from several threads. If a GPU fails, the work goes on on the CPU."""

    def __init__(self, device: str = "auto") -> None:
        self.device = choose_device(device)
        self.notice = ""
        self._functions: dict[str, Function] = {}
        self._waiting: list[_Call] = []
        self._lock = threading.Lock()

    def run(
        self, key: str, build: Builder, input: NDArray, half: bool = False
    ) -> tuple[NDArray, ...]:
        """One example. `key` names the module that `build` makes: one key, one set of weights.

        `half` allows a CPU's 16-bit arithmetic, which is coarser than CUDA's.
        """
        call = _Call(key, build, input, half)
        self._waiting.append(call)
        with self._lock:  # one batch at a time uses every core, while other threads decode
            self._waiting.remove(call)
            try:
                return call.outputs or self._answer(call)
            except RuntimeError as error:
                if self.device == "cpu":
                    raise
                logging.getLogger(__name__).warning("%s failed: %s", self.device, error)
                self.notice = f"The {NAMES[self.device]} failed or is full, so the CPU is in use."
                self.device, self._functions = "cpu", {}
                return self._answer(call)

    def _answer(self, call: _Call) -> tuple[NDArray, ...]:
        """Calls that are waiting for the same module share its batch.

        A batch is always filled up, so that the same kernels run and a case gets the same numbers
        whatever its company.
        """
        size = CUDA_BATCH if self.device == "cuda" else 1
        others = (each for each in self._waiting if each.key == call.key and not each.outputs)
        calls = [call, *others][:size]
        batch = np.stack([each.input for each in calls] + [call.input] * (size - len(calls)))
        outputs = self._function(call, batch)(batch)
        for row, each in enumerate(calls):
            each.outputs = tuple(output[row].copy() for output in outputs)
        return call.outputs

    def _function(self, call: _Call, example: NDArray) -> Function:
        if call.key not in self._functions:
            self._functions[call.key] = (
                compiled(call.key, call.build, example, call.half)
                if self.device == "cpu"
                else on_torch(call.build(), self.device, example)
            )
        return self._functions[call.key]


def on_torch(module: "nn.Module", device: str, example: NDArray) -> Function:
    """In half precision on CUDA, if this module's answer stays the same in it."""
    import copy

    import torch

    module = copy.deepcopy(module).to(device).eval()

    def call(batch: NDArray, half: bool) -> tuple[NDArray, ...]:
        tensor = torch.tensor(batch).pin_memory() if device == "cuda" else torch.tensor(batch)
        with torch.inference_mode(), torch.autocast(device, torch.float16, enabled=half):
            outputs = module(tensor.to(device, non_blocking=device == "cuda"))
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return tuple(output.float().cpu().numpy() for output in outputs)

    exact, rough = partial(call, half=False), partial(call, half=True)
    on_images = device == "cuda" and example.ndim == 4
    return rough if on_images and agrees(rough, exact, example) else exact
