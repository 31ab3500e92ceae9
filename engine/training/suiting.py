"""Suiting settings to a data set: what its images are, and whether it can be trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.errors import DataError, TrainingError
from engine.imaging.cases import Kind
from engine.imaging.reading import read_image
from engine.jobs import Job, each
from engine.models.profile import Profile
from engine.models.settings import Settings
from engine.networks.weights import fetch
from engine.scoring.predictor import SMALLEST_DECODE
from engine.scoring.recognition import GLANCE, recognise
from engine.scoring.runtime import Runtime
from engine.training.dataset import Dataset
from engine.training.examples import examples_of, targets_of
from engine.training.profiling import appearances, fit_profile

LOOKED_AT = 24  # images, to tell what kind a data set holds
PROFILED = 600


def suit(settings: Settings, dataset: Dataset, runtime: Runtime) -> Job[Settings]:
    """Settle each "auto", and turn off what has no meaning for this data."""
    _check_network(settings)
    kind, streams = settings.kind, settings.streams
    if streams == "scan" and dataset.paired:
        kind = Kind.OCT.value
    if kind == "auto":
        kind = (yield from kind_of(_photos(dataset), runtime)).value
    if streams == "auto":
        streams = "photo+scan" if dataset.paired else "scan" if kind == Kind.OCT else "photo"
    settings = replace(settings, kind=kind, streams=streams)
    if settings.paired and not dataset.paired:
        raise DataError(
            f"{settings.recipe} needs fundus and OCT pairs, and {dataset.source} has none. "
            "Give a table with cfp and oct columns, or folders of those names."
        )
    if not settings.paired and (kind == Kind.OCT) != ("scan" in settings.stream_names):
        wanted, held = ("photos", "OCT scans") if kind == Kind.OCT else ("OCT scans", "photos")
        raise DataError(
            f"With streams={streams}, {settings.recipe} learns from {wanted}, and "
            f"{dataset.source} holds {held}. Choose the quick or lora recipe as it comes."
        )
    if not settings.paired or settings.head != "shared":
        settings = replace(settings, drop_photo=0, drop_scan=0, dcca_weight=0)
    if dataset.prefiltered:  # images that are scored later must get the filters that these have
        settings = replace(settings, photo_filter="clahe", scan_filter="median")
    only_lone = bool(dataset.lone_scans) and not dataset.part("train").samples
    loose = (settings.loose_pairs or only_lone) and settings.head != "logistic"
    return replace(settings, loose_pairs=loose)


def _check_network(settings: Settings) -> None:
    if settings.head == "logistic" and settings.tuning != "frozen":
        raise TrainingError("A logistic head needs tuning=frozen. To tune, choose the lora recipe.")
    from_nothing = any(not backbone.repository for backbone in settings.backbones)
    if from_nothing and (settings.tuning != "full" or settings.frozen_blocks):
        raise TrainingError(
            f"{settings.backbone} has no pretrained weights, so all of it must learn. "
            "Set tuning=full and frozen_blocks=0, or choose the rht-net recipe."
        )
    for file in filter(None, (settings.checkpoint, settings.scan_checkpoint)):
        if not Path(file).is_file():
            raise TrainingError(f"The checkpoint {file} cannot be found. Check its path.")


def check_data(dataset: Dataset, settings: Settings) -> None:
    """A label that training never sees on both sides would be scored by untrained weights."""
    training = examples_of(dataset.part("train"), settings, settings.loose_pairs)
    if not training or not examples_of(dataset.part("val"), settings):
        raise DataError(f"{dataset.source} has too few images to train and validate on. Add more.")
    for label, truth in zip(dataset.labels, targets_of(training).T, strict=True):
        if not ((truth == 1).any() and (truth == 0).any()):
            raise DataError(
                f"The training part of {dataset.source} needs images with {label} and images "
                "without. Add some, or leave that label out."
            )


def learn_profile(dataset: Dataset, settings: Settings, runtime: Runtime) -> Job[Profile | None]:
    """Fundus photos and OCT scans are recognised whatever the camera, and need none."""
    if settings.kind in (Kind.FUNDUS, Kind.OCT):
        return None
    return fit_profile((yield from appearances(_some(_photos(dataset), PROFILED), runtime)))


def kind_of(paths: Sequence[Path], runtime: Runtime) -> Job[Kind]:
    """What most of these images are."""
    yield from fetch(GLANCE.encoder.backbone)

    def look(path: Path) -> Kind:
        return recognise(read_image(path, SMALLEST_DECODE), runtime).kind

    kinds = yield from each("Looking at the images", look, _some(paths, LOOKED_AT))
    return Counter(kinds).most_common(1)[0][0]


def _photos(dataset: Dataset) -> list[Path]:
    return [s.path for s in (*dataset.samples, *dataset.lone_photos) if s.split != "test"]


def _some(paths: Sequence[Path], count: int) -> list[Path]:
    return [paths[index] for index in np.unique(np.linspace(0, len(paths) - 1, count).astype(int))]
