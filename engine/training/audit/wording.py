"""An audit in plain words: what is wrong, and the safe thing to do about it."""

from collections.abc import Iterator, Mapping

from engine.training.audit.report import Audit, Finding, Severity
from engine.training.dataset import Dataset

# Counted in patients, or in distinct photographs where no patient is named.
ENOUGH_TO_LEARN = 10
ENOUGH_TO_TEST = 50  # a fifth is held out, and ten cases are the fewest that tell anything


def file_findings(dataset: Dataset, audit: Audit) -> Iterator[Finding]:
    if audit.unreadable:
        yield Finding(
            "unreadable",
            Severity.FIXED,
            f"{_count(len(audit.unreadable), 'file')} cannot be read.",
            "They are left out. Restore or export them again to use them.",
            tuple((path,) for path in audit.unreadable),
        )
    ungraded = tuple(sample.files for sample in dataset.all_samples if not sample.graded)
    if ungraded and dataset.labels:
        problem = f"There is no label for {_count(len(ungraded), 'image')}."
        yield Finding("unlabelled", Severity.FIXED, problem, "They are left out.", ungraded)
    if audit.conflicts:
        yield Finding(
            "conflicts",
            Severity.FIXED,
            f"Labels disagree between the copies of {_count(len(audit.conflicts), 'image')}.",
            "All those copies are left out. Keep each image under its right label to use it.",
            audit.conflicts,
        )
    if audit.duplicates:
        files = sum(map(len, audit.duplicates))
        exact = len(audit.digests) - len(set(audit.digests.values()))
        yield Finding(
            "duplicates",
            Severity.FIXED,
            f"{files:,} files show only {_count(len(audit.duplicates), 'distinct image')}. Exact "
            f"copies: {exact:,}. Flipped, brightened, resized or saved again: "
            f"{files - len(audit.duplicates) - exact:,}.",
            "Copies stay together in one split, so the model is never tested on what it has seen.",
            audit.duplicates,
        )
    if audit.leaks:
        yield Finding(
            "leaks",
            Severity.FIXED,
            f"The supplied split leaks: {_count(len(audit.leaks), 'patient or image')} can be "
            "found on both sides, which would flatter the model.",
            "The test images stay as they are. Their relatives are left out of training.",
            audit.leaks,
        )
    for shortcut in audit.shortcuts:
        yield Finding(
            "shortcut",
            Severity.WARNING,
            f'The {shortcut.trait} gives away "{shortcut.label}": {shortcut.share:.0%} of its '
            f"images are {shortcut.rule}, against {shortcut.share_of_others:.0%} of the rest. They "
            "probably come from another camera or source, and a model would learn that.",
            "Add images of every class from the same sources, or leave this class out. Converting "
            "the files would only hide it. Until then, do not trust the figures for this class.",
            (shortcut.paths,),
            shortcut.label,
        )


def size_findings(
    dataset: Dataset, with_label: Mapping[str, int], without_label: Mapping[str, int]
) -> Iterator[Finding]:
    """The two mappings count independent, usable cases for each label."""
    if len(dataset.labels) < (1 if dataset.multi_label else 2):
        yield Finding(
            "no_classes",
            Severity.STOP,
            "There is only one class." if dataset.labels else "The images have no labels.",
            "Put the images of each class in a folder of their own, or choose a table's label "
            "column. A model needs at least two classes.",
        )
        return
    if all(sample.split in ("val", "test") for sample in dataset.all_samples):
        problem = "Every image is marked for validation or testing, so none is left to learn from."
        fix = "Use this data to evaluate a model, or ignore its split."
        yield Finding("no_training_images", Severity.STOP, problem, fix)
    unit = "patient" if any(s.patient for s in dataset.all_samples) else "distinct image"
    scarcest = {
        label: min((count, "with"), (without_label[label], "without"))
        if dataset.multi_label
        else (count, "with")
        for label, count in with_label.items()
    }
    # One rare finding does not keep a model from learning the others.
    others_learn = dataset.multi_label and max(scarcest.values())[0] >= ENOUGH_TO_LEARN
    for label, (count, side) in scarcest.items():
        has = f'The data has {_count(count, unit)} {side} "{label}"'
        to_test = f"{ENOUGH_TO_TEST - count} more for figures worth trusting"
        if count < ENOUGH_TO_LEARN:
            severity = Severity.WARNING if others_learn else Severity.STOP
            fix = f"Add at least {ENOUGH_TO_LEARN - count} more ({to_test}), or leave it out."
            yield Finding("too_few_to_learn", severity, f"{has}: too few to learn.", fix, (), label)
        elif count < ENOUGH_TO_TEST:
            problem = f"{has}: enough to learn from, but too few to test well."
            fix = f"Add {to_test}."
            yield Finding("too_few_to_test", Severity.WARNING, problem, fix, (), label)


def _count(number: int, noun: str) -> str:
    plural = " or ".join(f"{word}s" for word in noun.split(" or "))
    return f"{number:,} {noun if number == 1 else plural}"
