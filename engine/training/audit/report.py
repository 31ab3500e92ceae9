"""What an audit finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from engine.training.audit.shortcuts import Shortcut
from engine.training.dataset import Sample

PathGroups = tuple[tuple[Path, ...], ...]


class Severity(StrEnum):
    STOP = "stop"  # no trustworthy model can come of the data as it is
    WARNING = "warning"  # training can go on, but only the user can put this right
    FIXED = "fixed"  # splitting deals with it


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    problem: str
    fix: str
    groups: PathGroups = ()  # the images concerned; each group is to be seen side by side
    label: str = ""  # the class concerned, if it is one


@dataclass(frozen=True)
class Audit:
    digests: Mapping[Path, str]  # of each readable file's bytes
    photographs: Mapping[Path, str]  # for each readable file, a name that its copies share
    unreadable: Mapping[Path, str]  # with the reason
    duplicates: PathGroups
    conflicts: PathGroups
    leaks: PathGroups  # a patient or a photograph in more than one of the supplied splits
    shortcuts: tuple[Shortcut, ...]
    findings: tuple[Finding, ...] = ()  # all of the above in plain words, gravest first

    @property
    def can_train(self) -> bool:
        return all(finding.severity != Severity.STOP for finding in self.findings)

    def readable(self, sample: Sample) -> bool:
        return all(file in self.digests for file in sample.files)
