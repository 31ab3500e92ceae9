"""Rename, merge and leave out classes, and join data sets. No file is ever changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.errors import DataError
from engine.training.dataset import NOT_GRADED, Dataset, Sample, name_key


def rename(dataset: Dataset, names: Mapping[str, str]) -> Dataset:
    """Give labels new names. Labels that end up with the same name are merged."""
    new_names = {_column(dataset, old): new.strip() for old, new in names.items()}
    if not all(new_names.values()):
        raise DataError(f"{dataset.source}: a class cannot have an empty name. Give it one.")
    spellings: dict[str, str] = {}
    sources: dict[str, list[int]] = {}
    for column, label in enumerate(dataset.labels):
        name = new_names.get(column, label)
        sources.setdefault(spellings.setdefault(name_key(name), name), []).append(column)
    return _relabel(dataset, sources)


def leave_out(dataset: Dataset, labels: Iterable[str]) -> Dataset:
    """Drop classes with their images, or findings with the images graded for nothing else."""
    gone = {_column(dataset, label) for label in labels}
    if not gone:
        return dataset
    kept = {label: [column] for column, label in enumerate(dataset.labels) if column not in gone}
    if not kept:
        raise DataError(f"{dataset.source}: every class is left out. Keep at least two.")
    return _relabel(dataset, kept).changed(
        lambda s: s if 1 in s.targets or (dataset.multi_label and s.graded) else None
    )


def combine(datasets: Sequence[Dataset], same_patients: bool = False) -> Dataset:
    """One data set with every label of its parts.

    If any part has findings, so has the whole, and a label that a part lacks is not graded there.
    Patient ids are kept apart, unless the parts number the `same_patients`.
    """
    if len(datasets) == 1:
        return datasets[0]
    if len({(part.paired, part.prefiltered) for part in datasets}) > 1:
        raise DataError(
            f"{' and '.join(str(part.source) for part in datasets)} cannot be joined: pairs do not "
            "mix with single images, nor filtered images with plain ones. Use them one at a time."
        )
    labels: dict[str, str] = {}
    for label in (label for part in datasets for label in part.labels):
        labels.setdefault(name_key(label), label)
    multi_label = any(part.multi_label for part in datasets)
    parts = [
        _widen(part, list(labels), multi_label, "" if same_patients else f"{number}/")
        for number, part in enumerate(datasets, 1)
    ]
    return replace(
        parts[0],
        source=_common_folder([part.source for part in parts]),
        labels=tuple(labels.values()),
        multi_label=multi_label,
        samples=tuple(sample for part in parts for sample in part.samples),
        lone_photos=tuple(sample for part in parts for sample in part.lone_photos),
        lone_scans=tuple(sample for part in parts for sample in part.lone_scans),
        notes=tuple(note for part in parts for note in part.notes),
    )


def _column(dataset: Dataset, label: str) -> int:
    keys = [name_key(name) for name in dataset.labels]
    if name_key(label) not in keys:
        raise DataError(
            f'{dataset.source} has no class "{label}". It has: {", ".join(dataset.labels)}.'
        )
    return keys.index(name_key(label))


def _relabel(dataset: Dataset, sources: Mapping[str, Sequence[int]]) -> Dataset:
    """Each new label is present if any of its columns is, and absent only if all of them are."""

    def either(values: list[float]) -> float:
        return 1.0 if 1 in values else 0.0 if all(value == 0 for value in values) else NOT_GRADED

    def relabel(sample: Sample) -> Sample:
        targets = (either([sample.targets[c] for c in columns]) for columns in sources.values())
        return replace(sample, targets=tuple(targets))

    return replace(dataset.changed(relabel), labels=tuple(sources))


def _widen(dataset: Dataset, keys: list[str], multi_label: bool, prefix: str) -> Dataset:
    own = [name_key(label) for label in dataset.labels]

    def widen(sample: Sample) -> Sample:
        known = dict(zip(own, sample.targets, strict=True))
        missing = 0.0 if sample.graded and not multi_label else NOT_GRADED
        return replace(
            sample,
            targets=tuple(known.get(key, missing) for key in keys),
            patient=sample.patient and prefix + sample.patient,
            group="",  # copies may cross the parts, so the whole must be audited and split anew
        )

    return dataset.changed(widen)


def _common_folder(paths: list[Path]) -> Path:
    shared = (f for f in (paths[0], *paths[0].parents) if all(p.is_relative_to(f) for p in paths))
    return next(shared, paths[0])
