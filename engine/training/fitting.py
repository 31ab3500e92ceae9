"""The three ways that weights come about: the loop, a logistic fit, or a stack."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray

from engine.jobs import Job, Progress
from engine.models.card import Figure
from engine.models.settings import Settings
from engine.scoring.runtime import Runtime
from engine.training.dataset import Dataset


@dataclass(frozen=True)
class Run:
    folder: Path  # for checkpoints
    runtime: Runtime
    resume: bool = False
    stop_early: bool = False


@dataclass(frozen=True)
class Fit:
    weights: Mapping[str, NDArray]
    logits: NDArray  # (validation examples, labels), before calibration
    stack: bytes = b""
    figures: tuple[Figure, ...] = ()


def fit(dataset: Dataset, settings: Settings, run: Run) -> Job[Fit]:
    # Each is imported only when chosen: a logistic fit on cached features needs no torch.
    if settings.head == "logistic":
        from engine.training.logistic import fit_logistic

        return (yield from fit_logistic(dataset, settings, run))
    if settings.head == "stack":
        from engine.training.stacking import fit_stack

        return (yield from fit_stack(dataset, settings, run))
    return (yield from fit_network(dataset, settings, run))


def fit_network(dataset: Dataset, settings: Settings, run: Run, name: str = "network") -> Job[Fit]:
    yield Progress("Building the network")
    from engine.training.checkpoint import Checkpoint
    from engine.training.loop import Loop

    loop = Loop(dataset, settings, run.runtime.device)
    checkpoint = Checkpoint(run.folder / f"{name}.pt", dataset, settings)
    if run.resume and checkpoint.path.exists():
        loop.restore(checkpoint)
    standing = yield from (loop.stop_early() if run.stop_early else loop.run(checkpoint))
    assert standing.best_logits is not None
    weights = {name: value.numpy() for name, value in standing.best_weights.items()}
    return Fit(weights, standing.best_logits.numpy())
