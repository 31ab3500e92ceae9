"""A run of the wizard, kept on disk with its split so that it can go on after a restart."""

import json
import shutil
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from engine.errors import DataError, TrainingError
from engine.jobs import Job, Progress
from engine.models.model import SUFFIX, Model
from engine.models.settings import Settings
from engine.models.vocabulary import plain
from engine.storage import home, writing
from engine.training.audit import Audit
from engine.training.dataset import Dataset, Sample
from engine.training.layouts import Columns
from engine.training.plan import Source
from engine.training.splits import split

if TYPE_CHECKING:
    from engine.training.evaluation import Evaluation

RECORD = "run.json"
MEASURING = "Measuring the model on the held-out images"


@dataclass(frozen=True)
class Outcome:
    model: Model  # with the held-out figures on its card
    evaluation: "Evaluation"

    @property
    def cautions(self) -> tuple[str, ...]:
        """A model that always names the commonest class can still show a fair accuracy."""
        missed = [
            plain(label)
            for label, measures in self.evaluation.metrics.per_label.items()
            if measures.sensitivity and measures.sensitivity.value < 0.5
        ]
        poor = [f"It misses most cases of {', '.join(missed)}. Do not rely on it for those."]
        return (*poor * bool(missed), *self.evaluation.warnings, *self.evaluation.notes)


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    task: str
    source: Source
    settings: Settings
    dataset: Dataset  # as it was split, whatever has been added to its folders since

    @classmethod
    def begin(cls, task: str, source: Source, settings: Settings, dataset: Dataset) -> Self:
        run = cls(home("training") / f"run-{time.time_ns()}", task, source, settings, dataset)
        with writing(run.folder / RECORD) as scratch:
            scratch.write_text(json.dumps(asdict(run), default=str), encoding="utf-8")
        return run

    @classmethod
    def latest(cls) -> Self | None:
        record = max(home("training").glob(f"run-*/{RECORD}"), default=None)
        if not record:
            return None
        try:
            saved = json.loads(record.read_bytes())
            source, dataset = _source(**saved["source"]), _dataset(**saved["dataset"])
            return cls(record.parent, saved["task"], source, Settings(**saved["settings"]), dataset)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise TrainingError(
                f"An unfinished run cannot be resumed: {record} is damaged, or from another "
                "version of EyeDx. Delete its folder, and train again."
            ) from error

    @property
    def model_file(self) -> Path:
        return self.folder / f"model{SUFFIX}"

    @property
    def has_checkpoint(self) -> bool:
        return any(self.folder.glob("*/[!.]*.pt"))

    def complete(self, device: str = "auto", stop_early: bool = False) -> Job[Outcome]:
        """Do whatever is left of training and measuring."""
        from engine.training.evaluation import evaluate
        from engine.training.trainer import train

        if not self.model_file.exists():
            yield from train(self.dataset, self.settings, self.model_file, True, device, stop_early)
        yield Progress(MEASURING)
        model = replace(Model.load(self.model_file), name="the new model")
        evaluation = yield from evaluate(model, self.dataset, "test", device)
        figures = (*evaluation.card_figures("Held-out images"), *model.card.figures)
        return Outcome(replace(model, card=replace(model.card, figures=figures)), evaluation)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def split_for(settings: Settings, dataset: Dataset, audit: Audit) -> Dataset:
    """Split as `eyedx train` does, but never with nothing to measure the model on."""
    parts = split(dataset, audit, settings.fractions, settings.seed, settings.split_by_image)
    if not parts.part("test").samples:
        raise DataError(
            f"No {'pair' if dataset.paired else 'image'} of {dataset.source} is left to test the "
            "model on. Add some, or lower train_share."
        )
    return parts


def _source(path: str, columns: dict[str, Any], left_out: list[str], **rest: Any) -> Source:
    findings = None if columns["findings"] is None else tuple(columns["findings"])
    chosen = replace(Columns(**columns), findings=findings)
    return Source(Path(path), chosen, left_out=tuple(left_out), **rest)


def _dataset(source: str, labels: list[str], notes: list[str], **rest: Any) -> Dataset:
    for part in ("samples", "lone_photos", "lone_scans"):
        rest[part] = tuple(_sample(**each) for each in rest[part])
    return Dataset(Path(source), tuple(labels), notes=tuple(notes), **rest)


def _sample(path: str, targets: list[float], paired_path: str | None, **rest: str) -> Sample:
    return Sample(Path(path), tuple(targets), Path(paired_path) if paired_path else None, **rest)
