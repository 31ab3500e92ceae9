"""A folder per class, with or without folders for the splits and for photos and scans."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from engine.imaging.cases import Kind
from engine.imaging.identity import identify
from engine.imaging.pairing import make_cases
from engine.jobs import finish
from engine.training.dataset import Dataset, Sample, name_key
from engine.training.layouts.words import SPLIT_WORDS, class_names, targets_for

_KIND_FOLDERS = {"cfp": Kind.FUNDUS, "fundus": Kind.FUNDUS, "oct": Kind.OCT}


class _Place(NamedTuple):
    """What a folder's path says of the images in it."""

    split: str
    kind: Kind | None
    names: tuple[str, ...]  # the other folders, outermost first


def open_folders(root: Path, files: Sequence[Path]) -> Dataset:
    folders = {file.parent for file in files}
    places = {folder: _place(folder.relative_to(root), _KIND_FOLDERS) for folder in folders}
    if not all(place.kind for place in places.values() if place.names):
        # Beside other classes, "fundus" and "oct" are classes too.
        places = {folder: _place(folder.relative_to(root), {}) for folder in folders}
    depth = _wrapping([place.names for place in places.values()])
    classes = {folder: "".join(place.names[depth : depth + 1]) for folder, place in places.items()}
    labels = class_names(sorted(classes.values()))
    targets = {folder: targets_for([name], labels) for folder, name in classes.items()}
    samples, kinds = [], {}
    for file in files:
        identity, place = identify(file), places[file.parent]
        kinds[file] = place.kind or identity.kind or Kind.OTHER
        samples.append(
            Sample(file, targets[file.parent], None, identity.patient, identity.eye, place.split)
        )
    dataset = Dataset(root, labels, tuple(samples))
    if not {Kind.FUNDUS, Kind.OCT} <= set(kinds.values()):
        return dataset
    paired = _paired(dataset, kinds)
    return paired if paired.samples or any(place.kind for place in places.values()) else dataset


def _place(folder: Path, kinds: dict[str, Kind]) -> _Place:
    split, kind, names = "", None, []
    for part in folder.parts:
        if (key := name_key(part)) in SPLIT_WORDS:
            split = SPLIT_WORDS[key]
        elif key in kinds:
            kind = kinds[key]
        else:
            names.append(part)
    return _Place(split, kind, tuple(names))


def _wrapping(paths: list[tuple[str, ...]]) -> int:
    """How many outer folders only wrap the classes, as those of an unpacked archive do."""
    depth = 0
    while len({path[depth] for path in paths if len(path) > depth}) == 1 and all(
        len(path) != depth + 1 for path in paths
    ):
        depth += 1
    return depth


def _paired(dataset: Dataset, kinds: dict[Path, Kind]) -> Dataset:
    """Pair photos with scans, never across classes or splits."""
    shelves: dict[object, dict[Path, Sample]] = defaultdict(dict)
    for sample in dataset.samples:
        shelves[sample.split, sample.targets][sample.path] = sample
    pairs = [
        replace(shelf[case.path], paired_path=case.paired_path)
        for shelf in shelves.values()
        for case in finish(make_cases(list(shelf), kinds.__getitem__))
        if case.paired_path
    ]
    taken = {file for pair in pairs for file in pair.files}
    lone = [sample for sample in dataset.samples if sample.path not in taken]
    return replace(
        dataset,
        samples=tuple(pairs),
        lone_photos=tuple(sample for sample in lone if kinds[sample.path] != Kind.OCT),
        lone_scans=tuple(sample for sample in lone if kinds[sample.path] == Kind.OCT),
    )
