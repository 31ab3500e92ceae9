"""How a case is being looked at, and so which pictures and maps are needed."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.records.items import Item, files_of
from engine.scoring.results import Result, Status
from eyedx_gui.review.scenes import Band, Request, View


@dataclass(frozen=True)
class MapRequest:
    image_hash: str
    files: tuple[Path, ...]
    model_id: str
    frame: int | None
    label: str
    result: Result = field(compare=False)


@dataclass
class Looking:
    view: View = View.ORIGINAL
    band: Band = (0, 1)
    chosen_label: str = ""  # these two are the user's choices for one case only
    chosen_frame: int | None = None

    def for_next_case(self) -> "Looking":
        return Looking(self.view, self.band)

    def label(self, item: Item) -> str:
        """The finding that the overlay is of, if there can be one."""
        result = item.result
        if not result or result.status is not Status.OK:
            return ""
        chosen = self.chosen_label
        return chosen if chosen in result.probabilities else result.leading_label

    def frame(self, item: Item) -> int | None:
        result = item.result
        if self.chosen_frame is not None or not (result and result.slices):
            return self.chosen_frame
        return result.deciding_slices[0] if result.deciding_slices else len(result.slices) // 2

    def scene(self, item: Item) -> Request:
        band = self.band if self.view is View.FOURIER else None
        return Request(files_of(item.case), item.stamp, self.view, self.frame(item), band)

    def maps(self, item: Item) -> MapRequest | None:
        if not (item.result and self.label(item)) or item.missing:
            return None
        about = item.image_hash, files_of(item.case), item.result.model_id
        return MapRequest(*about, self.frame(item), self.label(item), item.result)
