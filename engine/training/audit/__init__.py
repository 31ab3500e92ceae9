"""Check labelled data for what would spoil a model or flatter its figures. Changes no file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.jobs import Job, each
from engine.training.audit.copies import conflicts, match_copies, with_groups
from engine.training.audit.fingerprints import Fingerprint, open_fingerprints
from engine.training.audit.report import Audit, Finding, PathGroups, Severity
from engine.training.audit.shortcuts import Shortcut, find_shortcuts
from engine.training.audit.sizes import size_findings
from engine.training.audit.wording import file_findings
from engine.training.dataset import Dataset, Sample

__all__ = ["Audit", "Finding", "Severity", "audit"]


def audit(dataset: Dataset) -> Job[Audit]:
    files = _files(dataset.all_samples)
    with open_fingerprints() as fingerprints:
        outcomes = yield from each("Checking images", fingerprints.of, files)
        taken = dict(zip(files, outcomes, strict=True))
        prints = {file: got for file, got in taken.items() if isinstance(got, Fingerprint)}
        photographs = yield from match_copies(prints, fingerprints.detail)

    readable = dataset.changed(lambda s: s if all(f in prints for f in s.files) else None)
    samples = with_groups(readable, photographs).all_samples
    found = Audit(
        digests={file: print_.digest for file, print_ in prints.items()},
        photographs=photographs,
        unreadable={file: got for file, got in taken.items() if isinstance(got, str)},
        duplicates=_duplicates(photographs),
        conflicts=tuple(map(_files, conflicts(samples, photographs))),
        leaks=_leaks(samples),
        shortcuts=tuple(_shortcuts(readable, prints)),
    )
    disputed = {file for group in found.conflicts for file in group}
    usable = [sample for sample in samples if sample.path not in disputed]
    findings = [*size_findings(dataset, usable), *file_findings(dataset, found)]
    findings.sort(key=lambda finding: list(Severity).index(finding.severity))
    return replace(found, findings=tuple(findings))


def _files(samples: Iterable[Sample]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(file for sample in samples for file in sample.files))


def _duplicates(photographs: Mapping[Path, str]) -> PathGroups:
    files = defaultdict(list)
    for file, photograph in photographs.items():
        files[photograph].append(file)
    return tuple(tuple(copies) for copies in files.values() if len(copies) > 1)


def _leaks(samples: Sequence[Sample]) -> PathGroups:
    members = defaultdict(list)
    for sample in samples:
        if sample.split:
            members[sample.group].append(sample)
    return tuple(_files(m) for m in members.values() if len({sample.split for sample in m}) > 1)


def _shortcuts(dataset: Dataset, prints: Mapping[Path, Fingerprint]) -> Iterator[Shortcut]:
    """Photos and scans are looked at apart, since each has its own types and sizes."""
    photos = {s.path: s.targets for s in dataset.samples + dataset.lone_photos}
    scans = {s.paired_path: s.targets for s in dataset.samples if s.paired_path}
    scans |= {s.path: s.targets for s in dataset.lone_scans}
    for images in filter(None, (photos, scans)):
        targets = np.array(list(images.values()), np.float32)
        yield from find_shortcuts(dataset.labels, targets, [*images], [prints[f] for f in images])
