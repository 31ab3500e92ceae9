"""`eyedx audit`."""

import json
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING

from engine.cli.data import AllFindings, AsJson, Column, Data, LeaveOut, Rename, open_data
from engine.cli.progress import run

if TYPE_CHECKING:
    from engine.training.audit import Audit
    from engine.training.dataset import Dataset

_SHOWN = 3  # groups of each finding, and files of each group


def audit(
    data: Data,
    as_json: AsJson = False,
    column: Column = None,
    rename: Rename = None,
    leave_out: LeaveOut = None,
    all_findings: AllFindings = False,
) -> None:
    """Check labelled images for copies, leaks, shortcuts and small classes. Changes no file."""
    from engine.training.audit import audit as audit_dataset

    dataset = open_data([data], column, rename, leave_out, all_findings)
    report = run(audit_dataset(dataset))
    print(_as_json(dataset, report) if as_json else describe(dataset, report))


def describe(dataset: "Dataset", report: "Audit") -> str:
    files = len(report.digests) + len(report.unreadable)
    lines = [f"{dataset.source}: {files:,} files"]
    lines += [f"{count:>9,}  {label}" for label, count in dataset.counts().items()]
    lines += dataset.notes
    for finding in report.findings:
        said = f"{finding.severity.upper()}: {finding.problem} {finding.fix}"
        lines += ["", textwrap.fill(said, 100)]
        for group in finding.groups[:_SHOWN]:
            names = [f"{path.parent.name}/{path.name}" for path in group[:_SHOWN]]
            lines.append(f"    {', '.join(names)}{', ...' * (len(group) > _SHOWN)}")
        if len(finding.groups) > _SHOWN:
            lines.append(f"    and {len(finding.groups) - _SHOWN:,} more: see eyedx audit --json")
    return "\n".join(lines if report.findings else [*lines, "", "The audit found nothing wrong."])


def _as_json(dataset: "Dataset", report: "Audit") -> str:
    content = {
        "source": dataset.source,
        "labels": dataset.counts(),
        "multi_label": dataset.multi_label,
        "notes": dataset.notes,
        "can_train": report.can_train,
        "unreadable": {str(path): reason for path, reason in report.unreadable.items()},
        "duplicates": report.duplicates,
        "conflicts": report.conflicts,
        "leaks": report.leaks,
        "shortcuts": [asdict(shortcut) for shortcut in report.shortcuts],
        "findings": [asdict(finding) for finding in report.findings],
    }
    return json.dumps(content, indent=1, default=str)
