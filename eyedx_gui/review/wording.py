"""Cases, results and decisions in a clinician's words."""

from collections.abc import Sequence

from engine.imaging.cases import Case, Kind
from engine.models.vocabulary import plain
from engine.records.entries import Decision, Verdict
from engine.records.items import Item, files_of
from engine.scoring.results import Result, Status

STATUSES = {
    Status.UNGRADABLE: "Ungradable",
    Status.WRONG_TYPE: "No model for this image",
    Status.UNREADABLE: "Cannot be read",
}
VERDICTS = {
    Verdict.AGREED: "Agreed",
    Verdict.CORRECTED: "Corrected",
    Verdict.UNGRADABLE: "Marked ungradable",
}
KINDS = {Kind.FUNDUS: "Fundus photo", Kind.OCT: "OCT", Kind.EXTERNAL_EYE: "External eye"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(probability: float) -> str:
    """Rounding never claims certainty."""
    if probability < 0.005:
        return "<1%"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def who(case: Case) -> str:
    return joined(case.patient or case.path.name, case.eye and f"{case.eye.capitalize()} eye")


def file_names(case: Case) -> str:
    return " + ".join(path.name for path in files_of(case))


def where(case: Case) -> str:
    """What `who` leaves unsaid."""
    return file_names(case) if case.patient or case.paired_path else f"in {case.path.parent.name}"


def findings(labels: Sequence[str]) -> str:
    return ", ".join(map(plain, labels))


def kind(result: Result) -> str:
    return "Photo and OCT" if result.case.paired_path else KINDS.get(result.kind, "")


def headline(item: Item, waiting: bool) -> tuple[str, str]:
    """The model's leading answer in a few words, and the tone to show them in."""
    result = item.result
    if not result:
        return "Waiting to be scored" if waiting else "Not scored", ""
    if result.status is not Status.OK:
        return STATUSES[result.status], "caution" if result.status is Status.UNGRADABLE else ""
    return plain(result.prediction[0]), "alert" if result.abnormal else ""


def decided(decision: Decision) -> str:
    labels = findings(decision.labels)
    return VERDICTS[decision.verdict] + (f": {labels}" if labels else "")


def signed(decision: Decision) -> str:
    return f"{decision.reviewer}, {decision.time.astimezone():%d %b %Y at %H:%M}"
