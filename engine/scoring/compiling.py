"""A torch module, compiled once for this CPU with OpenVINO. Running it then needs no torch."""

import hashlib
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

from engine import __version__
from engine.storage import home, writing

if TYPE_CHECKING:
    from torch import nn

Function: TypeAlias = Callable[[NDArray], tuple[NDArray, ...]]
Builder: TypeAlias = Callable[[], "nn.Module"]

CACHE_LIMIT = 4 << 30  # bytes of compiled networks; the least recently used go first
HALF_TOLERANCE = 0.005  # relative error of the features, for half precision to be used
EXACT = "f32"

_converting = threading.Lock()  # torch's tracer keeps global state


def compiled(key: str, build: Builder, example: NDArray, half: bool) -> Function:
    """With `half`, in the 16-bit type that this CPU is fast at, if the answer stays the same."""
    import openvino

    core = openvino.Core()
    native = _native_precision(core) if half else EXACT
    processor = core.get_property("CPU", "FULL_DEVICE_NAME")
    identity = f"{key} {__version__} {openvino.__version__} {processor} {native}"
    stem = home("compiled") / hashlib.sha256(identity.encode()).hexdigest()[:24]
    paths = {each: stem.with_suffix(f".{each}.blob") for each in (EXACT, native)}
    for precision, path in paths.items():
        with suppress(OSError, RuntimeError):  # not yet compiled, or damaged since
            function = _loaded(core, path.read_bytes(), precision)
            path.touch()
            return function

    converted, blobs, functions = _converted(build(), example), {}, {}
    for precision in paths:
        blob = core.compile_model(converted, "CPU", _options(precision)).export_model()
        blobs[precision] = blob.getvalue()
        functions[precision] = _loaded(core, blobs[precision], precision)
    exact = native == EXACT or not agrees(functions[native], functions[EXACT], example)
    chosen = EXACT if exact else native
    with writing(paths[chosen]) as scratch:
        scratch.write_bytes(blobs[chosen])
    _trim(stem.parent)
    return functions[chosen]


def agrees(rough: Function, exact: Function, example: NDArray) -> bool:
    truth = exact(example)[0]
    return bool(abs(rough(example)[0] - truth).mean() < HALF_TOLERANCE * truth.std())


def _native_precision(core: Any) -> str:
    return core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()


def _options(precision: str) -> dict[str, str]:
    return {
        "INFERENCE_PRECISION_HINT": precision,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": "NO",
    }


def _loaded(core: Any, blob: bytes, precision: str) -> Function:
    request = core.import_model(blob, "CPU", _options(precision)).create_infer_request()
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
