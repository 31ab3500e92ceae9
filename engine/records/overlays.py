"""A folder of heat maps: each laid over its image, and on its own in grey."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2

from engine.errors import EyeDxError, ModelError, UnreadableImage
from engine.imaging.cases import Case
from engine.imaging.discovery import OWN_OUTPUTS
from engine.imaging.overlays import blend, save_png
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_image
from engine.jobs import Job, Progress
from engine.models.vocabulary import plain
from engine.records.anonymity import anonymised
from engine.records.entries import Entry
from engine.records.filenames import FileNames
from engine.scoring.results import HeatMap, Result, Status
from engine.text import folded

Explain = Callable[[Result, Sequence[str]], list[HeatMap]]  # as `Scorer.explain`

SHORTER_SIDE = 1024  # large photos are reduced, though not below this


def write_overlays(
    results: Sequence[Result], folder: Path, explain: Explain, anonymous: bool = False
) -> Job[list[Path]]:
    """Each scored result's leading label. A case that fails does not hold up the others."""
    shown = [entry.result.case for entry in anonymised(map(Entry, results))] if anonymous else None
    overlays = OverlayFolder(folder, [result.case for result in results], explain, shown)
    written = []
    for done, result in enumerate(results):
        yield Progress("Drawing overlays", done, len(results))
        written += overlays.write(result)
    yield Progress("Drawing overlays", len(results), len(results))
    overlays.raise_for_failures()
    return written


def backdrop(heat_map: HeatMap, at_least: int) -> Pixels:
    """The picture that a heat map belongs on."""
    if heat_map.backdrop is not None:
        return heat_map.backdrop
    return read_image(heat_map.source, at_least, heat_map.frame)


def caption(heat_map: HeatMap, result: Result) -> str:
    """A label alone, on a picture of a healthy eye, would read as its diagnosis."""
    found = heat_map.label in result.prediction
    call = ("" if found else ": not found") + (" (uncertain)" if result.uncertain else "")
    parts = [plain(heat_map.label) + call, heat_map.note]
    if result.slices and heat_map.stream != "photo":
        parts.insert(1, f"Slice {heat_map.frame + 1} of {len(result.slices)}")
    return ". ".join(filter(None, parts))


class OverlayFolder:
    """Takes results one by one. It is told every case first, to find the names that they share."""

    def __init__(
        self,
        folder: Path,
        cases: Sequence[Case],
        explain: Explain,
        named_after: Sequence[Case] | None = None,
    ) -> None:
        self._folder, self._explain = folder, explain
        self._failures: list[EyeDxError] = []
        files = _files(cases)
        self._stems = dict(zip(files, _telling_stems(_files(named_after or cases)), strict=True))
        self._appearances = Counter(case.path for case in cases)
        # An input may be named like an output, and must not be written over.
        self._names = FileNames(
            file.name[: -len(suffix)]
            for file in files
            for suffix in OWN_OUTPUTS
            if file.name.lower().endswith(suffix)
        )

    def write(self, result: Result, label: str | None = None) -> list[Path]:
        """The overlays of one label, by default the leading one. None unless it was scored."""
        if result.status is not Status.OK:
            return []
        try:
            heat_maps = self._explain(result, [label or result.leading_label])
            return [self._draw(heat_map, result) for heat_map in heat_maps]
        except (ModelError, UnreadableImage) as error:
            self._failures.append(error.with_traceback(None))
            return []

    def raise_for_failures(self) -> None:
        if self._failures:
            raise EyeDxError(
                f"{len(self._failures)} of the cases got no overlay; those of the others are in "
                f"{self._folder}. The first problem: {self._failures[0]}"
            )

    def _draw(self, heat_map: HeatMap, result: Result) -> Path:
        pixels = backdrop(heat_map, SHORTER_SIDE)
        stem = self._names.claim(self._stem(heat_map, result.case))
        overlay_path, heat_path = (self._folder / f"{stem}{suffix}" for suffix in OWN_OUTPUTS)
        save_png(overlay_path, blend(pixels, heat_map.heat, note=caption(heat_map, result)))
        save_png(heat_path, cv2.resize(heat_map.heat, pixels.shape[1::-1]))
        return overlay_path

    def _stem(self, heat_map: HeatMap, case: Case) -> str:
        stem = self._stems[heat_map.source]
        photo_recurs = self._appearances[case.path] > 1
        if case.paired_path and heat_map.source == case.path and photo_recurs:
            stem += f".with-{self._stems[case.paired_path]}"
        return stem if heat_map.backdrop is None else f"{stem}.{heat_map.stream}"


def _files(cases: Sequence[Case]) -> list[Path]:
    paths = (path for case in cases for path in (case.path, case.paired_path) if path)
    return list(dict.fromkeys(paths))


def _telling_stems(files: Sequence[Path]) -> list[str]:
    """Each file's own stem or, where that is shared, as much more of its path as sets it apart."""

    def choices(path: Path) -> list[str]:
        folders = path.absolute().parent.parts[1:]
        longer = ("_".join((*folders[-depth:], path.stem)) for depth in (1, 2, 3))
        return list(dict.fromkeys([path.stem, *longer, f"{path.stem}_{path.suffix[1:]}"]))

    uses = Counter(folded(choice) for path in files for choice in choices(path))
    return [
        next((choice for choice in choices(path) if uses[folded(choice)] == 1), path.stem)
        for path in files
    ]
