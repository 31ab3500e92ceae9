"""Entries as they may be shown to someone who must not learn whose eyes they are."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from engine.records.entries import Entry
from engine.scoring.results import Status


def anonymised(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Patients and files get numbers, in order of appearance, and reviewers' notes are left out.

    The same entries get the same numbers, so a table, its reports and its overlays can be matched.
    """
    patients: dict[str, str] = {}
    files: dict[Path, Path] = {}

    def alias(path: Path) -> Path:
        return files.setdefault(path, Path(f"image-{len(files) + 1:03}"))

    for entry in entries:
        real = entry.result.case
        case = replace(
            real,
            path=alias(real.path),
            paired_path=real.paired_path and alias(real.paired_path),
            patient=real.patient
            and patients.setdefault(real.patient, f"anonymous-{len(patients) + 1:03}"),
        )
        reason = entry.result.reason
        if entry.result.status is Status.UNREADABLE:
            reason = "The file could not be read."  # a reader's own words may quote any of a path
        for path in filter(None, (real.path, real.paired_path)):
            reason = reason.replace(str(path), path.name).replace(path.name, alias(path).name)
        decision = entry.decision and replace(entry.decision, note="", image_hash="")
        yield Entry(replace(entry.result, case=case, reason=reason), decision)
