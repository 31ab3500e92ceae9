"""A model's answer and a clinician's decision, side by side and never merged."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from engine.models.vocabulary import listed
from engine.scoring.results import Result


class Verdict(StrEnum):
    AGREED = "agreed"
    CORRECTED = "corrected"
    UNGRADABLE = "ungradable"


VERDICTS = {
    Verdict.AGREED: "Agreed",
    Verdict.CORRECTED: "Corrected",
    Verdict.UNGRADABLE: "Marked ungradable",
}


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    labels: tuple[str, ...]  # what the reviewer holds true, like a prediction; none if ungradable
    note: str
    reviewer: str
    time: datetime  # with its time zone
    model_id: str  # of the answer that was on screen
    image_hash: str  # SHA-256 of the file that was on screen; for a pair, both, joined by "+"

    @property
    def in_words(self) -> str:
        labels = listed(self.labels)
        return VERDICTS[self.verdict] + (f": {labels}" if labels else "")


@dataclass(frozen=True)
class Entry:
    result: Result
    decision: Decision | None = None
