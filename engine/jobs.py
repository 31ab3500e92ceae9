"""Long work is a generator: it yields progress, returns its result, and is cancelled by closing."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

T = TypeVar("T")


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
