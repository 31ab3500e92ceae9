"""Put a data set's labels and a model's outputs into the same terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.errors import DataError
from engine.models.vocabulary import is_healthy
from engine.training.dataset import NOT_GRADED, Dataset, Sample, name_key


@dataclass(frozen=True)
class Outputs:
    """What a model can say. Outputs that share a name count as one."""

    names: tuple[str, ...]
    thresholds: tuple[float, ...] = ()  # only for a model with several findings per image

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.names))

    def renamed(self, names: Mapping[str, str]) -> "Outputs":
        new = {name_key(old): name for old, name in names.items()}
        if unknown := new.keys() - map(name_key, self.names):
            raise DataError(
                f'The model has no label "{min(unknown)}". It has: {", ".join(self.names)}.'
            )
        return replace(self, names=tuple(new.get(name_key(name), name) for name in self.names))

    def read(self, probabilities: NDArray, labels: Sequence[str]) -> tuple[NDArray, NDArray]:
        """(cases, outputs) probabilities to (cases, labels) probabilities and calls."""
        if self.thresholds:
            calls = probabilities >= self.thresholds
        else:
            calls = np.eye(len(self.names), dtype=bool)[probabilities.argmax(1)]
        together = np.maximum if self.thresholds else np.add
        keys = np.array([name_key(name) for name in self.names])
        members = [keys == name_key(label) for label in labels]
        return (
            np.stack([together.reduce(probabilities[:, m], axis=1) for m in members], axis=1),
            np.stack([calls[:, m].any(axis=1) for m in members], axis=1),
        )


def in_terms_of(models: Sequence[Outputs], dataset: Dataset) -> Dataset:
    """The cases that all the models can answer, under the labels that they can be judged on."""
    known = [{name_key(label) for label in model.labels} for model in models]
    common = [label for label in models[0].labels if all(name_key(label) in k for k in known)]
    shared = [label for label in common if _column(dataset, label) is not None]
    if not shared:
        raise DataError(
            f"{dataset.source} ({', '.join(dataset.labels)}) shares no label with "
            f"{' and '.join('the model (' + ', '.join(model.labels) + ')' for model in models)}. "
            "Rename its classes to match."
        )
    if any(model.thresholds for model in models) or any(keys != known[0] for keys in known):
        result = _as_findings(dataset, shared, every_class=not any(m.thresholds for m in models))
    else:
        result = _as_classes(dataset, common)
    if not result.samples:
        raise DataError(f"No case of {dataset.source} is graded for {' or '.join(shared)} alone.")
    if unasked := len(dataset.samples) - len(result.samples):
        note = f"Left out as having no right answer among the model's labels: {unasked:,}."
        result = replace(result, notes=(*result.notes, note))
    return result


def _column(dataset: Dataset, label: str) -> int | None:
    """The data's "Normal" is the model's "healthy", unless it has one by that very name."""
    columns = {name_key(name): column for column, name in enumerate(dataset.labels)}
    healthy = [column for key, column in columns.items() if is_healthy(key) and key != "no_dr"]
    stand_in = is_healthy(label) and label != "no_dr" and len(healthy) == 1
    return columns.get(name_key(label), healthy[0] if stand_in else None)


def _as_findings(dataset: Dataset, labels: list[str], every_class: bool) -> Dataset:
    """Being filed under one disease does not rule out another, so healthy eyes are the controls."""
    columns = [_column(dataset, label) for label in labels]
    controls = [column for column, label in enumerate(dataset.labels) if is_healthy(label)]
    by_controls = bool(controls) and not dataset.multi_label and not every_class

    def restate(sample: Sample) -> Sample | None:
        targets = [sample.targets[column] for column in columns if column is not None]
        if every_class and 1 not in targets:
            return None
        if by_controls and not any(sample.targets[column] == 1 for column in controls):
            targets = [target or NOT_GRADED for target in targets]
        sample = replace(sample, targets=tuple(targets))
        return sample if sample.graded else None

    note = "Each finding is judged on its own class against the healthy class."
    notes = (*dataset.notes, note) if by_controls else dataset.notes
    return replace(dataset.changed(restate), labels=tuple(labels), multi_label=True, notes=notes)


def _as_classes(dataset: Dataset, labels: list[str]) -> Dataset:
    """Keep the cases with exactly one of the classes; an eye with no finding counts as healthy."""
    columns = [_column(dataset, label) for label in labels]

    def restate(sample: Sample) -> Sample | None:
        clear = all(target == 0 for target in sample.targets)
        targets = [
            clear and is_healthy(label) if column is None else sample.targets[column] == 1
            for label, column in zip(labels, columns, strict=True)
        ]
        return replace(sample, targets=tuple(map(float, targets))) if sum(targets) == 1 else None

    return replace(dataset.changed(restate), labels=tuple(labels), multi_label=False)
