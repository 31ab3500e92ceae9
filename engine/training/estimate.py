"""How long a run will take and how much memory it will need, from a short real trial."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import psutil

from engine.imaging.cases import Kind
from engine.jobs import WORKERS, Job, Progress
from engine.models.branches import branches
from engine.models.settings import Settings
from engine.scoring.predictor import encode_frozen
from engine.scoring.runtime import Runtime
from engine.training.dataset import Dataset
from engine.training.examples import examples_of
from engine.training.features import frozen_features
from engine.training.profiling import appearances
from engine.training.suiting import PROFILED, check_data, kind_of, suit

if TYPE_CHECKING:
    from engine.training.loop import Loop

SAMPLED = 16  # images
LONG_STEP = 1.5  # seconds; the trial's batches grow no further once a step takes this long
FORWARD = 0.4  # scoring an image, as a share of learning from it


@dataclass(frozen=True)
class Estimate:
    seconds: float  # to the measured model, if every epoch is run
    memory: int  # bytes, on the device that trains
    room: int  # bytes that were free there
    kind: Kind  # what the images look like


class _Step(NamedTuple):
    size: int
    seconds: float
    memory: int


def estimate(dataset: Dataset, settings: Settings, device: str = "auto") -> Job[Estimate]:
    """For data that is split. Run it in a new process, as the run will be: it times the imports."""
    room = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    yield Progress("Loading")
    began = time.perf_counter() - time.process_time()
    tunes = settings.head != "logistic"  # a logistic fit needs no torch, nor the memory it takes
    for library in "trainer", "evaluation", "loop" if tunes else "logistic":
        import_module(f"engine.training.{library}")
    # Compiling a tuned network takes about as long as these imports do.
    seconds = (1 + tunes) * (time.perf_counter() - began)
    runtime, photos = Runtime(device), [sample.path for sample in dataset.all_samples]
    kind = yield from kind_of(photos, runtime)
    settings = yield from suit(settings, dataset, runtime)
    check_data(dataset, settings)
    if settings.kind not in (Kind.FUNDUS, Kind.OCT):
        each = yield from _seconds_each(partial(appearances, runtime=runtime), photos)
        seconds += each * min(PROFILED, len(photos))
    trial = _try_loop if tunes else _try_features
    training, memory = yield from trial(dataset, settings, runtime)
    if runtime.device == "cuda":
        import torch

        room = torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved()
    return Estimate(seconds + training, memory, room, kind)


def _seconds_each(work: Callable[[list[Any]], Job[Any]], items: Sequence[Any]) -> Job[float]:
    """On a random few, of which about as many are cached as of the rest. These then are, too."""
    sample, began = random.sample(items, min(SAMPLED, len(items))), time.perf_counter()
    yield from work(sample)
    return (time.perf_counter() - began) * (1 / len(sample) - 1 / len(items))


def _try_features(dataset: Dataset, settings: Settings, runtime: Runtime) -> Job[tuple[float, int]]:
    examples, frozen = examples_of(dataset, settings), branches(settings)
    yield Progress("Preparing the backbone")
    for branch in frozen:
        size = branch.preparation.size
        encode_frozen(branch, np.zeros((size, size, 3), np.uint8), runtime)
    with _peak_memory(runtime.device) as peak:
        each = yield from _seconds_each(
            lambda few: frozen_features(few, frozen, dataset.prefiltered, runtime), examples
        )
        return each * len(examples), peak()


def _try_loop(dataset: Dataset, settings: Settings, runtime: Runtime) -> Job[tuple[float, int]]:
    """A whole batch may take minutes, or more memory than there is, so batches start small."""
    from engine.training.loop import Loop

    yield Progress("Building the network")
    began = time.perf_counter()
    loop = Loop(dataset, settings, runtime.device)
    building = time.perf_counter() - began
    yield Progress("Timing a few steps")
    with _peak_memory(runtime.device) as peak:
        _time_step(loop, 2)  # the first also makes the optimiser's state
        steps = [_Step(2, _time_step(loop, 2), peak())]
        while steps[-1].size < settings.batch_size and (len(steps) < 2 or _can_double(*steps[-2:])):
            yield Progress("Timing a few steps")
            size = min(2 * steps[-1].size, settings.batch_size)
            # A new size of batch is slow once, while its kernels are chosen.
            steps.append(_Step(size, min(_time_step(loop, size) for _ in range(2)), peak()))
    step = _extrapolated(steps, settings.batch_size)
    scored = settings.epochs * len(loop.validation.examples) + len(dataset.part("test").samples)
    batches = settings.epochs * len(loop.training) + FORWARD * scored / settings.batch_size
    return 2 * building + batches * step.seconds, step.memory


def _time_step(loop: "Loop", size: int) -> float:
    began = time.perf_counter()
    batch = loop.training.batch(loop.training.order(0)[0][:size])
    loaded = time.perf_counter()
    loop.step(batch)
    learning = time.perf_counter() - loaded
    loading = (loaded - began) / min(WORKERS, os.cpu_count() or 1)  # in a run, on several threads
    return learning + loading if loop.accelerator.device.type == "cpu" else max(learning, loading)


def _can_double(before: _Step, last: _Step) -> bool:
    growth = 2 * (last.memory - before.memory)
    return last.seconds < LONG_STEP and growth < psutil.virtual_memory().available / 2


def _extrapolated(steps: Sequence[_Step], size: int) -> _Step:
    """Time and memory are each a fixed part and a part for each image."""
    first, last = steps[0], steps[-1]
    if last.size == size:
        return last
    further = (size - last.size) / (last.size - first.size)
    in_proportion = last.seconds * size / last.size
    along_the_line = last.seconds + further * (last.seconds - first.seconds)
    seconds = min(max(along_the_line, 0.6 * in_proportion), in_proportion)  # timings are noisy
    return _Step(size, seconds, round(last.memory + further * (last.memory - first.memory)))


@contextmanager
def _peak_memory(device: str) -> Iterator[Callable[[], int]]:
    """Gives a function for the most bytes in use so far."""
    if device != "cpu":
        import torch
    if device == "cuda":
        yield torch.cuda.max_memory_reserved
        return
    process, ended, peak = psutil.Process(), threading.Event(), 0

    def look() -> int:
        nonlocal peak
        on_gpu = torch.mps.driver_allocated_memory() if device == "mps" else 0
        peak = max(peak, process.memory_info().rss + on_gpu)
        return peak

    def watch() -> None:
        while not ended.wait(0.02):
            look()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield look
    finally:
        ended.set()
