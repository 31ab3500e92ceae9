"""The wizard's estimate of time and memory, beside the run that it was for.

python -m benchmarks.estimate DATA RECIPE [NAME=VALUE...]
"""

import multiprocessing
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from engine.cli.data import assignments
from engine.jobs import Job, T, finish
from engine.models.recipes import find_recipe
from engine.training.audit import audit
from engine.training.estimate import estimate
from engine.training.plan import Source
from engine.training.process import in_process
from engine.training.runs import SavedRun, split_for


def measured(work: Callable[[], Job[T]]) -> tuple[T, float, int]:
    """The result, the seconds taken, and the most memory seen at any report of progress."""
    job, began, peak = in_process(work), time.perf_counter(), 0
    while True:
        try:
            next(job)
        except StopIteration as end:
            return end.value, time.perf_counter() - began, peak
        for child in multiprocessing.active_children():
            peak = max(peak, psutil.Process(child.pid).memory_info().rss)


def main(data: str, recipe: str, *changes: str) -> None:
    settings = find_recipe(recipe).settings.changed(dict(assignments("A setting", [*changes])))
    source = Source(Path(data))
    dataset = source.open()
    dataset = split_for(settings, dataset, finish(audit(dataset)))
    guess, seconds, _ = measured(partial(estimate, dataset, settings))
    print(f"Estimated {guess.seconds:.0f} s, {guess.memory / 1e9:.2f} GB, in {seconds:.0f} s")
    run = SavedRun.begin("other", source, settings, dataset)
    try:
        _, seconds, peak = measured(run.complete)
    finally:
        run.discard()
    print(f"Took      {seconds:.0f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
