"""AI Hub 562, companion animal eye disease: the external photos of dogs."""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engine.errors import DataError
from engine.imaging.names import EYES
from engine.training.dataset import NOT_GRADED, Dataset, Sample

# A folder's name, then its disease and the grades that mean present. The paper's five come first.
_DISEASES = {
    "안검종양": ("eyelid_tumor", {"유"}),
    "핵경화": ("nuclear_sclerosis", {"유"}),
    "백내장": ("cataract", {"초기", "비성숙", "성숙"}),
    "궤양성각막질환": ("ulcerative_keratitis", {"하", "상"}),
    "유루증": ("epiphora", {"유"}),
    "결막염": ("conjunctivitis", {"유"}),
    "안검염": ("blepharitis", {"유"}),
    "안검내반증": ("entropion", {"유"}),
    "색소침착성각막염": ("pigmentary_keratitis", {"유"}),
    "비궤양성각막질환": ("non_ulcerative_keratitis", {"하", "상"}),
}
PAPER_CLASSES = tuple(disease for disease, _ in _DISEASES.values())[:5]
_EYEBALL, _ABSENT = "안구", "무"
_DOG_PHOTOS = ["개", _EYEBALL, "일반"]


def recognises(files: Sequence[Path]) -> bool:
    return any(_folders(folder)[1:2] == [_EYEBALL] for folder in {file.parent for file in files})


def open_aihub(root: Path, files: Sequence[Path], all_findings: bool) -> Dataset:
    """As classes, only images that show a disease are of use: "absent" does not mean healthy."""
    labels = tuple(name for name, _ in _DISEASES.values()) if all_findings else PAPER_CLASSES
    others = NOT_GRADED if all_findings else 0.0
    samples = []
    for file in files:
        folders = _folders(file.parent)
        if folders[:3] != _DOG_PHOTOS or folders[3] not in _DISEASES:
            continue
        disease, grades = _DISEASES[folders[3]]
        if disease not in labels or not file.name.lower().startswith("crop_"):
            continue
        deleted, grade, eye = _read_note(file.with_suffix(".json"))
        grade = grade if grade in {*grades, _ABSENT} else folders[4]
        if not deleted and (grade in grades or (all_findings and grade == _ABSENT)):
            targets = tuple(float(grade in grades) if n == disease else others for n in labels)
            samples.append(Sample(file, targets, eye=eye))
    if not samples:
        raise DataError(
            f"{root} holds no graded photos of dogs' eyes. Unpack 개/안구/일반 into it."
        )
    note = (
        f"{len(files) - len(samples):,} images are left out: other species or instruments, deleted "
        + ("ones." if all_findings else "ones, and those that show none of the five diseases.")
    )
    notes = (note,) if len(files) > len(samples) else ()
    return Dataset(root, labels, tuple(samples), multi_label=all_findings, notes=notes)


def _plain(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).replace(" ", "")


def _folders(folder: Path) -> list[str]:
    """Species, organ, modality, disease and grade."""
    return [_plain(part) for part in folder.parts[-5:]] if len(folder.parts) > 5 else []


def _read_note(path: Path) -> tuple[bool, str, str]:
    """Whether the image is deleted, its confirmed grade, and its eye."""
    if not path.is_file():
        return False, "", ""
    try:
        note: dict[str, Any] = json.loads(path.read_bytes())
        label, meta = note.get("label", {}), note.get("images", {}).get("meta", {})
        return (
            _plain(label.get("label_deleted")) == "1",
            _plain(label.get("label_disease_lv_3")),
            EYES.get(_plain(meta.get("eye_position")), ""),
        )
    except (OSError, ValueError, AttributeError) as error:
        raise DataError(f"{path} cannot be read ({error}). Restore it, or remove it.") from error
