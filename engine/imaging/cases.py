"""What gets scored: one file, or a photo with a scan of the same eye."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Kind(StrEnum):
    FUNDUS = "fundus"
    OCT = "oct"
    EXTERNAL_EYE = "external_eye"
    OTHER = "other"


@dataclass(frozen=True)
class Case:
    path: Path  # for a pair, the photo
    paired_path: Path | None = None  # for a pair, the scan
    patient: str = ""
    eye: str = ""  # "left", "right", or empty when not known
