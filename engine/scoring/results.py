"""What scoring says about a case."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from engine.imaging.cases import Case, Kind
from engine.imaging.pixels import Pixels, Plane
from engine.models.vocabulary import is_healthy

NO_FINDING = "no_finding"


class Status(StrEnum):
    OK = "ok"
    UNGRADABLE = "ungradable"
    WRONG_TYPE = "wrong_type"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Result:
    """Unless the status is OK, `reason` says why, and there is no prediction or probability."""

    case: Case
    status: Status
    reason: str = ""
    kind: Kind = Kind.OTHER
    model: str = ""
    model_id: str = ""  # changes whenever the model's weights do
    probabilities: Mapping[str, float] = field(default_factory=dict)
    thresholds: Mapping[str, float] = field(default_factory=dict)  # empty for one-class models
    prediction: tuple[str, ...] = ()  # the class, the findings, or NO_FINDING alone
    uncertain: bool = False
    abnormal: bool = False  # the prediction names something other than a healthy eye
    confidence: float = 0.0  # the probability that the prediction is right, 0 to 1
    urgency: float = 0.0  # sorts a worklist: the higher, the sooner it should be seen
    slices: tuple[Mapping[str, float], ...] = ()  # by frame of a volume; empty if no B-scan
    deciding_slices: tuple[int, ...] = ()  # those that the prediction rests on, strongest first
    withheld: Mapping[str, float] = field(default_factory=dict)  # an ungradable photo's scores
    sources: tuple[str, ...] = ("photo",)  # what the model looked at: "photo", "scan" or both

    @property
    def leading_label(self) -> str:
        """The label to explain first: what was found, or else the disease that came closest."""
        chances = self.probabilities or self.withheld
        if self.abnormal:
            return self.prediction[0]
        return max(
            chances,
            key=lambda label: (
                not is_healthy(label),
                chances[label] / self.thresholds.get(label, 1),
            ),
            default="",
        )


@dataclass(frozen=True)
class HeatMap:
    """Where one stream of a model found evidence for one label."""

    label: str
    stream: str  # "photo", "scan", "fourier" or "wavelet"
    source: Path
    frame: int
    heat: Plane  # 0 to 1, scaled by the evidence; framed like the source image, but smaller
    backdrop: Pixels | None = None  # what a frequency stream saw: draw on this, never on the photo
    note: str = ""  # to be shown on the picture
