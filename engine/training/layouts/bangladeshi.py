"""The Bangladeshi nine-class fundus set (doi:10.17632/s9bfhswzjb.1)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine.training.dataset import Dataset, name_key
from engine.training.layouts.folders import open_folders


def recognises(files: Sequence[Path]) -> bool:
    return any(map(_is_original, {file.parent for file in files}))


def open_bangladeshi(root: Path, files: Sequence[Path]) -> Dataset:
    originals = [file for file in files if _is_original(file.parent)]
    fundus = [file for file in originals if name_key(file.parent.name) != "pterygium"]
    notes = []
    if augmented := len(files) - len(originals):
        notes.append(f'{augmented:,} images outside "Original Dataset" are left out as copies.')
    if external := len(originals) - len(fundus):
        notes.append(f"Pterygium is left out: its {external:,} images are not fundus photos.")
    return replace(open_folders(root, fundus), notes=tuple(notes))


def _is_original(class_folder: Path) -> bool:
    return name_key(class_folder.parent.name) == "original_dataset"
