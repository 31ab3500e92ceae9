"""Long work is a generator: it yields progress, returns its result, and is cancelled by closing."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Item = TypeVar("Item")
WORKERS = min(4, max(2, os.cpu_count() or 1))


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int = 0  # 0 when the amount of work is not known
    figures: Mapping[str, float] = field(default_factory=dict)  # such as the training loss


Job: TypeAlias = Generator[Progress, None, T]


def finish(job: Job[T]) -> T:
    """Run a job to its end, showing nothing."""
    while True:
        try:
            next(job)
        except StopIteration as end:
            return end.value


def ahead(work: Callable[[Item], T], items: Iterable[Item]) -> Generator[T, None, None]:
    """`map` on a few threads, in order. It takes up items only as results are taken from it."""
    pending: deque[Future[T]] = deque()
    pool = ThreadPoolExecutor(WORKERS)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def each(stage: str, work: Callable[[Item], T], items: Sequence[Item]) -> Job[list[T]]:
    """`ahead` as a job."""
    results: list[T] = []
    yield Progress(stage, 0, len(items))
    with closing(ahead(work, items)) as outcomes:
        for outcome in outcomes:
            results.append(outcome)
            yield Progress(stage, len(results), len(items))
    return results
