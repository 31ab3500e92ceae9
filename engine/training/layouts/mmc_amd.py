"""MMC-AMD (github.com/li-xirong/mmc-amd): fundus photos and OCT scans, already filtered."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from engine.errors import DataError
from engine.imaging.names import EYES
from engine.training.dataset import SPLITS, Dataset, Sample
from engine.training.layouts.words import targets_for

_CLASSES = {"h": "normal", "d": "dry_amd", "p": "pcv", "w": "wet_amd"}
_LABELS = tuple(_CLASSES.values())
_FOLDERS = {"f": "cfp-clahe-448x448", "o": "oct-median3x3-448x448"}
_ID = re.compile(r"(?P<kind>[fo])-(?P<class>[hdpw])-(?P<patient>[^_]+?)(-(?P<eye>[lr]))?(_.*)?")


def find_lists(root: Path) -> dict[str, Path]:
    """Each split's folder of id lists. splitAP is preferred, since it keeps patients apart."""
    for scheme in ("splitAP", "splitA"):
        for within in ("", "*/"):
            lists = {
                split: folder
                for split in SPLITS
                for folder in root.glob(f"{within}mmc-amd-{scheme}-{split}/ImageSets")
            }
            if lists:
                return lists
    return {}


def open_mmc_amd(root: Path, lists: dict[str, Path]) -> Dataset:
    pairs, photos, scans = [], [], []
    for split, folder in lists.items():
        cfp, oct_, stated = (_read(folder / f"{name}.txt", split) for name in ("cfp", "oct", "mm"))
        matches = list(zip(stated[::2], stated[1::2], strict=False)) or _same_eye(cfp, oct_)
        pairs += [replace(photo, paired_path=scan.path) for photo, scan in matches]
        taken = {sample.path for match in matches for sample in match}
        photos += [photo for photo in cfp if photo.path not in taken]
        scans += [scan for scan in oct_ if scan.path not in taken]
    return Dataset(
        root,
        _LABELS,
        tuple(pairs),
        prefiltered=True,
        lone_photos=tuple(photos),
        lone_scans=tuple(scans),
    )


def _read(listing: Path, split: str) -> list[Sample]:
    if not listing.is_file():
        return []
    images, samples = listing.parents[2] / "ImageData", []
    for name in listing.read_text(encoding="utf-8-sig", errors="replace").split():
        if not (parts := _ID.fullmatch(name)):
            raise DataError(f'{listing}: "{name}" is not an id like f-w-1544817. Restore the list.')
        path = images / _FOLDERS[parts["kind"]] / f"{name}.jpg"
        targets = targets_for([_CLASSES[parts["class"]]], _LABELS)
        eye = EYES.get(parts["eye"], "")
        samples.append(Sample(path, targets, None, parts["patient"], eye, split))
    return samples


def _same_eye(photos: list[Sample], scans: list[Sample]) -> list[tuple[Sample, Sample]]:
    def eye(sample: Sample) -> str:
        return sample.path.stem[2:].partition("_")[0]

    scans_of = defaultdict(list)
    for scan in scans:
        scans_of[eye(scan)].append(scan)
    return [(photo, scan) for photo in photos for scan in scans_of[eye(photo)]]
