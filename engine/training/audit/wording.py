"""An audit in plain words: what is wrong, and the safe thing to do about it."""

from collections.abc import Iterator

from engine.text import counted
from engine.training.audit.report import Audit, Finding, Severity
from engine.training.dataset import Dataset


def file_findings(dataset: Dataset, audit: Audit) -> Iterator[Finding]:
    if audit.unreadable:
        yield Finding(
            "unreadable",
            Severity.FIXED,
            f"{counted(len(audit.unreadable), 'file')} cannot be read.",
            "They are left out. Restore or export them again to use them.",
            tuple((path,) for path in audit.unreadable),
        )
    ungraded = tuple(sample.files for sample in dataset.all_samples if not sample.graded)
    if ungraded and dataset.labels:
        problem = f"There is no label for {counted(len(ungraded), 'image')}."
        yield Finding("unlabelled", Severity.FIXED, problem, "They are left out.", ungraded)
    if audit.conflicts:
        yield Finding(
            "conflicts",
            Severity.FIXED,
            f"Labels disagree between the copies of {counted(len(audit.conflicts), 'image')}.",
            "All those copies are left out. Keep each image under its right label to use it.",
            audit.conflicts,
        )
    if audit.duplicates:
        files = sum(map(len, audit.duplicates))
        exact = len(audit.digests) - len(set(audit.digests.values()))
        yield Finding(
            "duplicates",
            Severity.FIXED,
            f"{files:,} files show only {counted(len(audit.duplicates), 'distinct image')}. Exact "
            f"copies: {exact:,}. Flipped, brightened, resized or saved again: "
            f"{files - len(audit.duplicates) - exact:,}.",
            "Copies stay together in one split, so the model is never tested on what it has seen.",
            audit.duplicates,
        )
    if audit.leaks:
        leaks = counted(len(audit.leaks), "patient or image", "patients or images")
        yield Finding(
            "leaks",
            Severity.FIXED,
            f"The supplied split leaks: {leaks} can be "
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
