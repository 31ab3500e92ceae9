"""What the viewer shows, as plain arrays. Making a scene is slow, so a worker does it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.imaging import filters, frequency
from engine.imaging.overlays import colourise
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_frames, read_image
from engine.scoring.results import HeatMap

SMALLEST_LEVEL = 256
FREQUENCY_SIDE = 1024  # the frequency views are of the image reduced to this
BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.4).astype(np.uint8)


class View(StrEnum):
    ORIGINAL = "original"
    CLAHE = "clahe"
    RED_FREE = "red_free"
    FOURIER = "fourier"
    WAVELET = "wavelet"


FILTERS: dict[View, Callable[[Pixels], Pixels]] = {
    View.ORIGINAL: lambda pixels: pixels,
    View.CLAHE: filters.clahe,
    View.RED_FREE: filters.red_free,
}
Band = tuple[float, float]  # 0 to 1 of Nyquist


@dataclass(frozen=True)
class Request:
    files: tuple[Path, ...]
    stamp: str  # so that a changed file is read again
    view: View
    frame: int | None  # of the last file; None for the middle one
    band: Band | None


@dataclass(frozen=True, eq=False)
class Layer:
    map: HeatMap
    colours: NDArray[np.uint8]  # (height, width, 4) RGBA
    strength: float  # the greatest heat


@dataclass(frozen=True, eq=False)
class Pane:
    title: str
    levels: tuple[Pixels, ...]  # the picture, then ever smaller halvings of it
    camera: str  # panes that name the same one zoom and pan together
    source: tuple[Path, int] | None = None  # the file and frame, if a heat map can lie on it
    rings: Band | None = None  # drawn on a spectrum
    layer: Layer | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    panes: tuple[Pane, ...]
    frame: int
    frames: int
    profile: NDArray[Any] = field(default_factory=lambda: np.zeros(0))


class Darkroom:
    """Keeps the last few files open, so that changing the view or slice reads nothing twice."""

    def __init__(self) -> None:
        self._frames = lru_cache(maxsize=3)(lambda path, stamp: read_frames(path))
        self._pixels = lru_cache(maxsize=3)(
            lambda path, stamp, frame: self._frames(path, stamp)[frame]
        )

    def develop(self, request: Request) -> Scene:
        *photos, last = request.files
        frames = len(self._frames(last, request.stamp))
        frame = frames // 2 if request.frame is None else min(request.frame, frames - 1)
        sources = [*((photo, 0) for photo in photos), (last, frame)]
        images = [self._pixels(path, request.stamp, number) for path, number in sources]
        if request.view in FILTERS:
            titles = ["Photo", "OCT"] if photos else [""]
            panes = tuple(
                Pane(title, _levels(FILTERS[request.view](image)), str(source[0]), source)
                for title, image, source in zip(titles, images, sources, strict=True)
            )
            return Scene(panes, frame, frames)
        small, camera = reduced(images[0], FREQUENCY_SIDE), str(request.files[0])
        if not request.band:
            return Scene(_wavelet_panes(small, camera), frame, frames)
        spectrum = _levels(frequency.fourier_image(small))
        held = _levels(frequency.band_pass(small, *request.band))
        panes = (
            Pane("Log spectrum", spectrum, "spectrum", rings=request.band),
            Pane("What the band holds", held, camera),
        )
        return Scene(panes, frame, frames, frequency.radial_profile(small))


def _wavelet_panes(pixels: Pixels, camera: str) -> tuple[Pane, ...]:
    """In grey, finest first. Detail is brightened, or the field's rim alone would show."""
    bands = frequency.wavelet_bands(filters.red_free(pixels))
    (name, approximation), *details = bands.items()
    pictures = [(title, cv2.LUT(band, BRIGHTER)) for title, band in sorted(details)]
    pictures.append((name, approximation))
    return tuple(Pane(title, _levels(picture), camera) for title, picture in pictures)


def layers_of(maps: Sequence[HeatMap]) -> list[Layer]:
    """Heat is coloured as it comes: it is already scaled by the evidence."""
    return [Layer(each, colourise(each.heat), float(each.heat.max())) for each in maps]


def compose(scene: Scene, layers: Sequence[Layer], view: View, side_by_side: bool) -> list[Pane]:
    """Lay each map on the picture that it is about. A frequency stream's brings its own picture."""
    spatial = {
        (layer.map.source, layer.map.frame): layer for layer in layers if layer.map.backdrop is None
    }
    panes = []
    for pane in scene.panes:
        covered = replace(pane, layer=spatial.get(pane.source) if pane.source else None)
        panes += [pane, covered] if side_by_side and covered.layer else [covered]
    for layer in layers:
        if layer.map.stream == view and layer.map.backdrop is not None:
            backdrop = (np.ascontiguousarray(layer.map.backdrop),)
            panes.append(Pane("As the model saw it", backdrop, "stream", layer=layer))
    return panes


def thumbnail(path: Path, side: int) -> Pixels:
    return reduced(read_image(path, side), side * 3 // 2)


def reduced(pixels: Pixels, longest: int) -> Pixels:
    height, width = pixels.shape[:2]
    scale = min(1, longest / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _levels(pixels: Pixels) -> tuple[Pixels, ...]:
    levels = [np.ascontiguousarray(pixels)]
    while min(levels[-1].shape[:2]) >= 2 * SMALLEST_LEVEL:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return tuple(levels)
