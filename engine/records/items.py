"""One row of a worklist: a case, the model's answer, and the decisions made on it."""

import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from engine.imaging.cases import Case
from engine.records.entries import Decision, Verdict
from engine.scoring.results import Result, Status
from engine.storage import digest


class Tag(StrEnum):
    """What a worklist is counted and filtered by. Each finding is a tag too: see `finding_tag`."""

    FINDING = "finding"
    UNCERTAIN = "uncertain"
    UNGRADABLE = "ungradable"
    REFUSED = "refused"  # unreadable, or of a type that no model takes
    UNREVIEWED = "unreviewed"
    UNSCORED = "unscored"


@dataclass(frozen=True, slots=True)
class Item:
    id: int
    case: Case
    stamp: str = ""  # of the files when last seen
    result: Result | None = None
    image_hash: str = ""  # of the files that `result` is about; empty if they were unreadable
    note: str = ""
    decisions: tuple[Decision, ...] = ()  # every one made, oldest first
    missing: bool = False

    # Worked out once, so that sifting a long list is quick.
    tags: tuple[str, ...] = field(init=False, compare=False)
    text: str = field(init=False, compare=False)
    urgency: float = field(init=False, compare=False)

    def __post_init__(self) -> None:
        names = [path.name for path in files_of(self.case)]
        words = " ".join([self.case.patient, self.case.eye, *names, self.note])
        object.__setattr__(self, "text", searchable(words))
        object.__setattr__(self, "tags", self._tags())
        object.__setattr__(self, "urgency", self.result.urgency if self.result else float("-inf"))

    @property
    def decision(self) -> Decision | None:
        """The one in force: the latest that was made on these very files."""
        if self.result:
            for decision in reversed(self.decisions):
                if decision.image_hash == self.image_hash:
                    return decision
        return None

    def _tags(self) -> tuple[str, ...]:
        result, decision = self.result, self.decision
        if not result:
            return (Tag.UNSCORED, Tag.UNREVIEWED)
        applies = {
            Tag.FINDING: result.abnormal,
            Tag.UNCERTAIN: result.uncertain,
            Tag.UNGRADABLE: result.status is Status.UNGRADABLE
            or (decision and decision.verdict is Verdict.UNGRADABLE),
            Tag.REFUSED: result.status in (Status.UNREADABLE, Status.WRONG_TYPE),
            Tag.UNREVIEWED: not decision,
        }
        findings = map(finding_tag, result.prediction if result.abnormal else ())
        return (*(tag for tag in applies if applies[tag]), *findings)


def finding_tag(label: str) -> str:
    return f"{Tag.FINDING}:{label}"


def searchable(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def files_of(case: Case) -> tuple[Path, ...]:
    return (case.path, case.paired_path) if case.paired_path else (case.path,)


def stamp_of(case: Case) -> str:
    """Sizes and times of change, which are cheaper to compare than hashes. Empty if one is gone."""
    try:
        statuses = [path.stat() for path in files_of(case)]
    except OSError:
        return ""
    return "+".join(f"{status.st_size}@{status.st_mtime_ns}" for status in statuses)


def hash_of(case: Case) -> str:
    """Empty if a file cannot be read."""
    try:
        return "+".join(map(digest, files_of(case)))
    except OSError:
        return ""
