"""Runs a torch module quickly. On a CPU it is compiled once, and then needs no torch at all."""

import hashlib
import logging
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine import __version__
from engine.scoring.devices import NAMES, choose_device
from engine.storage import home, writing

if TYPE_CHECKING:
    from torch import nn

Function: TypeAlias = Callable[[NDArray], tuple[NDArray, ...]]
Builder: TypeAlias = Callable[[], "nn.Module"]

CACHE_LIMIT = 4 << 30  # bytes of compiled networks; the least recently used go first
CUDA_BATCH = 4  # one example from each thread that decodes
HALF_TOLERANCE = 0.005  # relative error of the features, for half precision to be used

_converting = threading.Lock()  # torch's tracer keeps global state


@dataclass(eq=False)
class _Call:
    key: str
    input: NDArray
    outputs: tuple[NDArray, ...] = ()


class Runtime:
    """Safe to call from several threads. If a GPU fails, the work goes on on the CPU."""

    def __init__(self, device: str = "auto") -> None:
        self.device = choose_device(device)
        self.notice = ""
        self._functions: dict[str, Function] = {}
        self._waiting: list[_Call] = []
        self._lock = threading.Lock()

    def run(self, key: str, build: Builder, input: NDArray) -> tuple[NDArray, ...]:
        """One example. `key` names the module that `build` makes: one key, one set of weights."""
        call = _Call(key, input)
        self._waiting.append(call)
        with self._lock:  # one batch at a time uses every core, while other threads decode
            self._waiting.remove(call)
            try:
                return call.outputs or self._answer(call, build)
            except RuntimeError as error:
                if self.device == "cpu":
                    raise
                logging.getLogger(__name__).warning("%s failed: %s", self.device, error)
                self.notice = f"The {NAMES[self.device]} failed or is full, so the CPU is in use."
                self.device, self._functions = "cpu", {}
                return self._answer(call, build)

    def _answer(self, call: _Call, build: Builder) -> tuple[NDArray, ...]:
        """Calls that are waiting for the same module share its batch.

        A batch is always filled up, so that the same kernels run and a case gets the same numbers
        whatever its company.
        """
        size = CUDA_BATCH if self.device == "cuda" else 1
        others = (each for each in self._waiting if each.key == call.key and not each.outputs)
        calls = [call, *others][:size]
        batch = np.stack([each.input for each in calls] + [call.input] * (size - len(calls)))
        outputs = self._function(call.key, build, batch)(batch)
        for row, each in enumerate(calls):
            each.outputs = tuple(output[row].copy() for output in outputs)
        return call.outputs

    def _function(self, key: str, build: Builder, example: NDArray) -> Function:
        if key not in self._functions:
            self._functions[key] = (
                _compiled(key, build, example)
                if self.device == "cpu"
                else on_torch(build(), self.device, example)
            )
        return self._functions[key]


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

    half = False
    if device == "cuda" and example.ndim == 4:
        exact, rough = call(example, False)[0], call(example, True)[0]
        half = bool(abs(rough - exact).mean() < HALF_TOLERANCE * exact.std())
    return lambda batch: call(batch, half)


def _compiled(key: str, build: Builder, example: NDArray) -> Function:
    import openvino

    core = openvino.Core()
    # Float32 everywhere: the default on newer processors is bf16, which moves the probabilities.
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    options |= {"ENABLE_CPU_PINNING": "NO"}
    processor = core.get_property("CPU", "FULL_DEVICE_NAME")
    identity = f"{key} {__version__} {openvino.__version__} {processor}"
    path = home("compiled") / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.blob"
    try:
        compiled = core.import_model(path.read_bytes(), "CPU", options)
        path.touch()
    except (OSError, RuntimeError):  # not yet compiled, or damaged since
        compiled = core.compile_model(_converted(build(), example), "CPU", options)
        with writing(path) as scratch:
            scratch.write_bytes(compiled.export_model().getbuffer())
        _trim(path.parent)
    request = compiled.create_infer_request()
    return lambda batch: request.infer([batch], share_inputs=False).to_tuple()


def _converted(module: "nn.Module", example: NDArray) -> Any:
    import openvino
    import torch

    with _converting, warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(module.eval(), torch.tensor(example), check_trace=False)
        return openvino.convert_model(
            traced, example_input=torch.tensor(example), input=[list(example.shape)]
        )


def _trim(folder: Path) -> None:
    total = 0
    for blob in sorted(folder.glob("[!.]*.blob"), key=lambda blob: -blob.stat().st_mtime):
        if total > CACHE_LIMIT:
            blob.unlink(missing_ok=True)
        else:
            total += blob.stat().st_size
