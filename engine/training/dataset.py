"""Labelled images, whatever layout they came from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, slots=True)
class Sample:
    path: Path  # for a pair, the photo
    targets: tuple[float, ...]  # per label of the data set: 1 present, 0 absent, NaN not graded
    paired_path: Path | None = None  # for a pair, the scan
    patient: str = ""
    eye: str = ""
    split: str = ""  # one of SPLITS, or empty while unassigned
    group: str = ""  # set by splitting: shared by a patient's images and all copies of them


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

    @property
    def paired(self) -> bool:
        return bool(self.lone_scans) or any(sample.paired_path for sample in self.samples)

    def targets(self) -> NDArray[np.float32]:
        """(samples, labels): 1 present, 0 absent, NaN not graded."""
        rows = [sample.targets for sample in self.samples]
        return np.array(rows, np.float32).reshape(len(rows), len(self.labels))

    def part(self, split: str) -> Self:
        def within(samples: tuple[Sample, ...]) -> tuple[Sample, ...]:
            return tuple(sample for sample in samples if sample.split == split)

        return replace(
            self,
            samples=within(self.samples),
            lone_photos=within(self.lone_photos),
            lone_scans=within(self.lone_scans),
        )
