"""Grouped cross-validation, of one set of settings or of two on the same folds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory
from typing import Any

from engine import storage
from engine.jobs import Job
from engine.models.settings import Settings
from engine.training.audit import audit
from engine.training.dataset import Dataset
from engine.training.evaluation import evaluate
from engine.training.evaluation.significance import paired_t_test
from engine.training.splits import folds
from engine.training.trainer import train


@dataclass(frozen=True)
class Series:
    measure: str
    values: tuple[tuple[float, ...], ...]  # [arm][fold]

    @property
    def means_and_deviations(self) -> list[tuple[float, float]]:
        return [(mean(arm), stdev(arm)) for arm in self.values]

    @property
    def p(self) -> float | None:
        return paired_t_test(*self.values) if len(self.values) == 2 else None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"t_test_p": self.p}


def cross_validate(
    dataset: Dataset, arms: Sequence[Settings], count: int = 5, device: str = "auto"
) -> Job[list[Series]]:
    """Each headline figure that every fold gives. The first arm's settings make the folds."""
    report = yield from audit(dataset)
    values: dict[str, list[list[float]]] = defaultdict(lambda: [[] for _ in arms])
    with TemporaryDirectory(dir=storage.home("cache"), ignore_cleanup_errors=True) as scratch:
        out = Path(scratch, "fold.eyedx")
        for fold in folds(dataset, report, count, arms[0].seed, arms[0].split_by_image):
            for arm, settings in enumerate(arms):
                model = yield from train(fold, settings, out, device=device)
                evaluation = yield from evaluate(model, fold, "test", device)
                for headline in evaluation.headlines():
                    values[headline.measure][arm].append(headline.estimate.value)
    return [
        Series(measure, tuple(map(tuple, by_arm)))
        for measure, by_arm in values.items()
        if all(len(arm) == count for arm in by_arm)
    ]
