"""Cases, results and decisions in a clinician's words."""

from engine.imaging.cases import Case, Kind
from engine.models.vocabulary import plain
from engine.records.entries import Decision
from engine.records.items import Item, files_of
from engine.scoring.results import Result, Status

STATUSES = {
    Status.UNGRADABLE: "Ungradable",
    Status.WRONG_TYPE: "No model for this image",
    Status.UNREADABLE: "Cannot be read",
}
KINDS = {Kind.FUNDUS: "Fundus photo", Kind.OCT: "OCT", Kind.EXTERNAL_EYE: "External eye"}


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


def signed(decision: Decision) -> str:
    return f"{decision.reviewer}, {decision.time.astimezone():%d %b %Y at %H:%M}"
