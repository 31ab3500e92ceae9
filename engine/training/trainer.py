"""From a data set and settings to a saved, calibrated model, whatever the recipe."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from engine.errors import StorageError, TrainingError
from engine.jobs import Job, Progress
from engine.models.branches import branches
from engine.models.card import Card
from engine.models.library import Library
from engine.models.model import SUFFIX, Model
from engine.models.settings import Settings
from engine.networks.weights import fetch
from engine.scoring.runtime import Runtime
from engine.storage import digest, home, writing
from engine.training.audit import audit
from engine.training.calibrating import choose_threshold, fit_calibration
from engine.training.dataset import Dataset
from engine.training.examples import examples_of, targets_of
from engine.training.fitting import Fit, Run, fit
from engine.training.splits import split
from engine.training.suiting import check_data, learn_profile, suit


def train(
    dataset: Dataset,
    settings: Settings,
    out: Path,
    resume: bool = False,
    device: str = "auto",
    stop_early: bool = False,
) -> Job[Model]:
    """With `stop_early`, make the model from an interrupted run's best epoch, and train no more.

    Data that has not been through `prepare` is audited and split first.
    """
    check_destination(out)
    if not all(sample.group for sample in dataset.samples):
        dataset = yield from prepare(dataset, settings)
    runtime = Runtime(device)
    settings = yield from suit(settings, dataset, runtime)
    check_data(dataset, settings)
    for branch in branches(settings):
        if not branch.checkpoint:
            yield from fetch(branch.encoder.backbone)
    profile = yield from learn_profile(dataset, settings, runtime)
    run = Run(checkpoint_folder(out), runtime, resume or stop_early, stop_early)
    with _running_out():
        fitted = yield from fit(dataset, settings, run)
    yield Progress("Calibrating")
    model = replace(_calibrated(out.stem, dataset, settings, fitted), profile=profile)
    if not is_main_process():  # its batch statistics differ a little, so it must not write `out`
        spare = home("cache") / f"process-{os.environ['RANK']}{SUFFIX}"
        return model.save_new(spare, fitted.weights, fitted.stack)
    model = model.save_new(out, fitted.weights, fitted.stack)
    shutil.rmtree(checkpoint_folder(out), ignore_errors=True)
    return model


def prepare(dataset: Dataset, settings: Settings) -> Job[Dataset]:
    report = yield from audit(dataset)
    return split(dataset, report, settings.fractions, settings.seed, settings.split_by_image)


def check_destination(out: Path) -> None:
    """Fail now, not after hours of work, and never put a model in place of another kind of file."""
    if out.is_dir() or (out.exists() and out.suffix.lower() != SUFFIX):
        raise TrainingError(f"{out} exists and is no model. Name a file that ends in {SUFFIX}.")
    probe = out.with_name(f".{uuid.uuid4().hex}")
    with writing(probe) as scratch:
        scratch.touch()
    probe.unlink()


def checkpoint_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _calibrated(name: str, dataset: Dataset, settings: Settings, fitted: Fit) -> Model:
    targets = targets_of(examples_of(dataset.part("val"), settings))
    calibration = fit_calibration(fitted.logits, targets, dataset.multi_label)
    columns = calibration(fitted.logits, dataset.multi_label).T
    thresholds = {
        label: choose_threshold(column, truth)
        for label, column, truth in zip(dataset.labels, columns, targets.T, strict=True)
        if dataset.multi_label
    }
    seen = {path for s in dataset.all_samples if s.split != "test" for path in s.files}
    earlier = _started_from(settings)
    # A path can name a person, and means nothing on another computer.
    portable = replace(
        settings,
        checkpoint=settings.checkpoint and "included",
        scan_checkpoint=settings.scan_checkpoint and "included",
        start_from=earlier.name if earlier else "",
    )
    return Model(
        name,
        dataset.labels,
        dataset.multi_label,
        portable,
        calibration,
        thresholds,
        Card(figures=fitted.figures),
        trained_on=frozenset(digest(path)[:16] for path in seen)
        | (earlier.trained_on if earlier else frozenset()),
    )


def _started_from(settings: Settings) -> Model | None:
    return Library().get(settings.start_from) if settings.start_from else None


@contextmanager
def _running_out() -> Iterator[None]:
    try:
        yield
    except StorageError as error:
        raise StorageError(
            f"{error} The last checkpoint is intact: resume once there is room. "
            "Checkpoints are smaller with tuning=lora, or with more frozen_blocks."
        ) from error
    except (MemoryError, RuntimeError) as error:
        said = str(error).lower()
        if isinstance(error, RuntimeError) and not any(
            words in said for words in ("out of memory", "allocate memory", "not enough memory")
        ):
            raise
        raise TrainingError(
            "Training ran out of memory. Lower batch_size or size, or choose a smaller backbone. "
            "The last checkpoint is intact."
        ) from error
