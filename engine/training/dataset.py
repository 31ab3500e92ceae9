"""Labelled images, whatever layout they came from."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

SPLITS = ("train", "val", "test")
NOT_GRADED = float("nan")


def name_key(name: str) -> str:
    """What spellings of one name share: "Dry AMD", "dry-amd" and "dry_amd" have the same key."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip().removesuffix(".")
    return re.sub(r"[\s_-]+", "_", folded)


@dataclass(frozen=True, slots=True)
class Sample:
    path: Path  # for a pair, the photo
    targets: tuple[float, ...]  # per label of the data set: 1 present, 0 absent, NaN not graded
    paired_path: Path | None = None  # for a pair, the scan
    patient: str = ""
    eye: str = ""
    split: str = ""  # one of SPLITS, or empty while unassigned
    group: str = ""  # set by splitting: shared by a patient's images and all copies of them

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path, self.paired_path) if self.paired_path else (self.path,)

    @property
    def graded(self) -> bool:
        return 1 in self.targets or 0 in self.targets


@dataclass(frozen=True)
class Dataset:
    source: Path
    labels: tuple[str, ...]
    samples: tuple[Sample, ...]
    multi_label: bool = False  # several findings per image, rather than one class
    prefiltered: bool = False  # CLAHE and the median filter are already in the files
    # Photos and scans with no partner. Training pairs them loosely, by class.
    lone_photos: tuple[Sample, ...] = ()
    lone_scans: tuple[Sample, ...] = ()
    notes: tuple[str, ...] = ()  # what was passed over in opening the data, for the user to read

    @property
    def all_samples(self) -> tuple[Sample, ...]:
        return self.samples + self.lone_photos + self.lone_scans

    @property
    def paired(self) -> bool:
        return bool(self.lone_scans) or any(sample.paired_path for sample in self.samples)

    def targets(self) -> NDArray[np.float32]:
        """(samples, labels): 1 present, 0 absent, NaN not graded."""
        rows = [sample.targets for sample in self.samples]
        return np.array(rows, np.float32).reshape(len(rows), len(self.labels))

    def counts(self) -> dict[str, int]:
        """How many samples, lone images included, show each label."""
        samples = self.all_samples
        return {
            label: sum(sample.targets[column] == 1 for sample in samples)
            for column, label in enumerate(self.labels)
        }

    def part(self, split: str) -> Self:
        return self.changed(lambda sample: sample if sample.split == split else None)

    def changed(self, change: Callable[[Sample], Sample | None]) -> Self:
        """Change every sample in the order of `all_samples`, dropping those that give None."""

        def apply(samples: tuple[Sample, ...]) -> tuple[Sample, ...]:
            return tuple(filter(None, map(change, samples)))

        return replace(
            self,
            samples=apply(self.samples),
            lone_photos=apply(self.lone_photos),
            lone_scans=apply(self.lone_scans),
        )
