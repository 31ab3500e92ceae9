"""Choose the cases on which models can fairly be judged."""

from collections.abc import Sequence
from dataclasses import replace

from engine.errors import DataError
from engine.jobs import Job
from engine.models.model import Model
from engine.training.audit import audit
from engine.training.dataset import SPLITS, Dataset
from engine.training.splits import grouped

EVERY_SPLIT = "all"


def held_out(models: Sequence[Model], dataset: Dataset, split: str) -> Job[Dataset]:
    """The split's samples, less what a model has seen; its notes say what that leaves out.

    Data with no test part is taken whole, less the same. Only asking for `train` or `val` by name
    scores training images.
    """
    if split not in (*SPLITS, EVERY_SPLIT):
        raise DataError(f'There is no split "{split}". Choose train, val, test or all.')
    report = yield from audit(dataset)
    by_image = all(model.settings.split_by_image for model in models)
    usable = grouped(dataset, report, by_image)
    trained_on = frozenset().union(*(model.trained_on for model in models))
    seen = {
        sample.group
        for sample in usable.all_samples
        if any(report.digests[file][:16] in trained_on for file in sample.files)
    }
    has_split = any(sample.split == split for sample in dataset.samples)
    if split in ("train", "val") and not has_split:
        raise DataError(f'{dataset.source} has no "{split}" part. Choose test or all.')
    asked, chosen = (dataset.part(split), usable.part(split)) if has_split else (dataset, usable)
    fresh = tuple(sample for sample in chosen.samples if sample.group not in seen)
    samples = chosen.samples if split in ("train", "val") else fresh
    if not samples:
        reason = (
            f"{' or '.join(model.name for model in models)} was trained on all of its patients"
            if chosen.samples
            else "that part holds no readable, labelled image or pair"
        )
        raise DataError(f"{dataset.source} has no case to judge by: {reason}. Give other data.")

    notes = [*dataset.notes, *(f.problem for f in report.findings if f.kind == "shortcut")]
    if split == "test" and not has_split:
        notes.append(
            "The data has no test part, so every image that is new to the model is used. Training "
            "images are known by their bytes: one that was saved again would pass as new."
        )
    if unusable := len(asked.all_samples) - len(chosen.samples):
        notes.append(f"Left out as unreadable, unlabelled, disputed or unpaired: {unusable:,}.")
    if familiar := len(chosen.samples) - len(fresh):
        fate = "Left out" if samples is fresh else "These figures flatter the model. Included"
        notes.append(f"{fate} as training images, their copies or their patients: {familiar:,}.")
    if by_image and seen:
        notes.append(
            "Training split the data by image, so copies and other images of the same patients "
            "are among these cases, and flatter the figures."
        )
    return replace(usable, samples=samples, lone_photos=(), lone_scans=(), notes=tuple(notes))
