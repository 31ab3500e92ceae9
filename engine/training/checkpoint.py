"""Where a training run stands, kept on disk so that a kill loses a minute or two at most."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from engine.errors import StorageError, TrainingError
from engine.models.settings import Settings
from engine.storage import writing
from engine.training.dataset import Dataset


@dataclass
class Standing:
    epoch: int = 0
    step: int = 0  # within the epoch
    loss_sum: float = 0.0
    slowed: bool = False  # the plateau schedule has lowered the rate
    # By example. An epoch's order follows from `errors`, so its own are kept apart until it ends.
    errors: dict[int, float] = field(default_factory=dict)
    new_errors: dict[int, float] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)  # one entry per epoch
    best_epoch: int = 0
    best_loss: float = math.inf
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    best_logits: torch.Tensor | None = None  # on the validation examples


class Checkpoint:
    def __init__(self, path: Path, dataset: Dataset, settings: Settings) -> None:
        self.path = path
        # These three may change along the way. Any other change makes it another run.
        lasting = replace(settings, epochs=1, patience=0, batch_size=2).stored()
        data = [(sample.path.name, sample.targets, sample.split) for sample in dataset.all_samples]
        self._run = hashlib.sha256(repr((lasting, dataset.labels, data)).encode()).hexdigest()

    def save(self, standing: Standing, **parts: Any) -> None:
        try:
            with writing(self.path) as scratch, scratch.open("wb") as file:
                torch.save({"run": self._run, "standing": vars(standing), **parts}, file)
        except RuntimeError as error:  # how torch reports a write that failed
            raise StorageError(f"{self.path} cannot be written.") from error

    def load(self) -> tuple[Standing, dict[str, Any]]:
        saved = torch.load(self.path, map_location="cpu", weights_only=True)
        if saved.pop("run") != self._run:
            raise TrainingError(
                f"{self.path.parent} belongs to a run with other data or settings. "
                "Resume with the same ones, or start afresh without resuming."
            )
        return Standing(**saved.pop("standing")), saved
