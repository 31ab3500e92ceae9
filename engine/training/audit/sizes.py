"""Whether there is enough of each class, and how much more is needed."""

from collections.abc import Iterator, Sequence

from engine.text import counted
from engine.training.audit.report import Finding, Severity
from engine.training.dataset import Dataset, Sample

ENOUGH = 10  # patients, or distinct images, to learn a class from; and as many to test it on
_HELD_OUT = 5  # one case in so many, unless the data brings a test part of its own


def size_findings(dataset: Dataset, usable: Sequence[Sample]) -> Iterator[Finding]:
    """`usable` are the readable, undisputed samples, with their groups."""
    if len(dataset.labels) < (1 if dataset.multi_label else 2):
        yield Finding(
            "no_classes",
            Severity.STOP,
            "There is only one class." if dataset.labels else "The images have no labels.",
            "Put the images of each class in a folder of their own, or choose a table's label "
            "column. A model needs at least two classes.",
        )
    elif all(sample.split in ("val", "test") for sample in dataset.all_samples):
        problem = "Every image is marked for validation or testing, so none is left to learn from."
        fix = "Use this data to evaluate a model, or take its split away."
        yield Finding("no_training_images", Severity.STOP, problem, fix)
    else:
        yield from _scarce_labels(dataset, usable)


def _scarce_labels(dataset: Dataset, usable: Sequence[Sample]) -> Iterator[Finding]:
    unit = "patient" if any(sample.patient for sample in usable) else "distinct image"
    test = [sample for sample in usable if sample.split == "test"]
    learning = _cases(dataset, [sample for sample in usable if sample.split != "test"])
    testing, wanted = (_cases(dataset, test), ENOUGH) if test else (learning, ENOUGH * _HELD_OUT)
    # One rare finding does not keep a model from learning the others.
    others_learn = dataset.multi_label and max(learning.values())[0] >= ENOUGH
    for label in dataset.labels:
        if (scarce := learning[label])[0] < ENOUGH:
            yield Finding(
                "too_few_to_learn",
                Severity.WARNING if others_learn else Severity.STOP,
                f'Too few to learn from: {counted(scarce[0], unit)} {scarce[1]} "{label}".',
                f"Add at least {ENOUGH - scarce[0]} more, or leave it out. About "
                f"{ENOUGH * _HELD_OUT} in all give figures worth trusting.",
                label=label,
            )
        elif (scarce := testing[label])[0] < wanted:
            yield Finding(
                "too_few_to_test",
                Severity.WARNING,
                f'Too few to test well: {counted(scarce[0], unit)} {scarce[1]} "{label}"'
                f"{' in the test part' if test else ''}.",
                f"Add {wanted - scarce[0]} more for figures worth trusting.",
                label=label,
            )


def _cases(dataset: Dataset, samples: Sequence[Sample]) -> dict[str, tuple[int, str]]:
    """How many groups are "with" each label, or "without" it if a finding has fewer of those."""
    sides = {1: "with", 0: "without"} if dataset.multi_label else {1: "with"}
    return {
        label: min(
            (len({sample.group for sample in samples if sample.targets[column] == answer}), side)
            for answer, side in sides.items()
        )
        for column, label in enumerate(dataset.labels)
    }
