"""Whether a fundus photo can be graded, from measures of its exposure and detail.

Everything is measured on the field at one size and against the photo's own brightness, so that
neither the camera nor its resolution moves the answer.
"""

from enum import StrEnum
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.imaging.field import Box, crop, find_field
from engine.imaging.pixels import Pixels, Plane

SIZE = 224
CELLS = 56  # the side of the grid on which exposure and cover are judged
RIM = 9  # pixels left out, since the field's edge is sharp in any photo
LUMA = np.array([[0.25, 0.65, 0.1]], np.float32)
FINE, COARSE = 1.0, 3.0  # about the width of a small vessel, and of an arcade
# How much of the measured grain shows at each scale. It is above the figure for white noise,
# because compression smooths grain.
GRAIN_LEAK = {FINE: 0.3, COARSE: 0.13}

FEWEST_PIXELS = 128  # across the field
DARKEST_MEDIAN, DARKEST_HIGHLIGHTS = 26, 42
BRIGHTEST_MEDIAN = 185
MOST_WHITE, MOST_CLIPPED_RED = 0.3, 0.88  # shares of the field
MOST_BLANK = 0.55  # the share of one side of the field
LEAST_SHARPNESS = 0.1
LEAST_CONTRAST = 0.0013


class Defect(StrEnum):
    """Each with what helps the retake."""

    TOO_SMALL = "The photo has too few pixels to grade. Export it at its full size."
    DARK = (
        "The photo is too dark. Raise the flash, let the pupil widen, and retake it. "
        "If it stays dark, look for a dense cataract or vitreous haemorrhage."
    )
    BURNT_OUT = (
        "The photo is burnt out by flash or glare. Lower the flash, check the working distance, "
        "and retake it. If the glare stays, look for a dense cataract."
    )
    COVERED = (
        "Much of the retina is covered or in shadow. Lift the eyelid, centre the camera on the "
        "pupil, and retake it. If the shadow stays, look for a cataract or other opacity."
    )
    BLURRED = (
        "The photo is blurred or hazy. Refocus, clean the lens, and retake it with the eye still. "
        "If the haze stays, the cause may be a cataract or other opacity."
    )


def assess(pixels: Pixels) -> Defect | None:
    """What keeps a whole fundus photo from being graded, if anything does."""
    field = find_field(pixels)
    if (field.box.right - field.box.left) * pixels.shape[1] < FEWEST_PIXELS:
        return Defect.TOO_SMALL
    square = crop(pixels, field, SIZE)
    inner = _inner(square)
    if not inner.any():
        return Defect.COVERED
    luma = cv2.transform(square.astype(np.float32), LUMA)
    light, red = _cells(luma)[inner], _cells(square)[..., 0][inner]
    median, highlights = np.percentile(light, (50, 90))
    if median < DARKEST_MEDIAN or highlights < DARKEST_HIGHLIGHTS:
        return Defect.DARK
    white, clipped = (light > 225).mean(), (red > 248).mean()
    if median > BRIGHTEST_MEDIAN or white > MOST_WHITE or clipped > MOST_CLIPPED_RED:
        return Defect.BURNT_OUT

    level = median + 20  # so that a dim photo earns no contrast by its dimness
    grain = np.abs(cv2.Sobel(luma, -1, 2, 2, scale=1 / 6))
    fine, coarse = _curvature(luma, FINE), _curvature(luma, COARSE)
    detail = _less_grain(_patches(np.abs(fine[0]) + np.abs(fine[2])) / 2, _patches(grain), FINE)
    best_detail = np.percentile(detail[inner], 85)
    if best_detail / level < 2 * LEAST_CONTRAST:
        return Defect.BLURRED  # no side is clear enough to call another covered
    blank = ~inner | (detail < 0.15 * best_detail) | (_cells(luma) < 0.15 * highlights)
    if _blankest_side(blank, field.box) > MOST_BLANK:
        return Defect.COVERED

    typical_grain = np.median(_sample(grain, inner))
    # Movement wipes out detail in one direction only, so the weakest direction counts.
    vessels = _less_grain(_by_direction(fine, inner).min(), typical_grain, FINE)
    shapes = _less_grain(_by_direction(coarse, inner).mean(), typical_grain, COARSE)
    # Blur takes fine detail and leaves coarse; haze takes both. This measure falls with either.
    sharp = vessels > LEAST_SHARPNESS * shapes**0.75 * level**0.25
    return None if sharp and vessels / level > LEAST_CONTRAST else Defect.BLURRED


def is_monochrome(pixels: Pixels) -> bool:
    """True of red-free, infrared and angiography images, grey or tinted: one hue at any brightness.

    False of a photo so dark, white or flat that its colour cannot be told.
    """
    square = crop(pixels, find_field(pixels), SIZE)
    colours = _cells(square)[_inner(square)].astype(np.float32)
    unclipped = colours[colours.max(1) < 250]
    if len(unclipped) <= 0.3 * len(colours):
        return False
    hue = np.linalg.eigh(unclipped.T @ unclipped)[1][:, -1]
    brightness = unclipped @ hue
    off_hue = np.percentile(np.linalg.norm(unclipped - np.outer(brightness, hue), axis=1), 75)
    spread = brightness.std()
    if abs(hue[0]) > 0.8 and np.median(colours @ LUMA.T) < DARKEST_MEDIAN:
        return False  # red is all that is left of a dark colour photo
    return bool(spread > 5 and off_hue < min(0.05 * spread + 0.5, 2.5))


def _inner(square: Pixels) -> NDArray[np.bool_]:
    """(CELLS, CELLS): which cells lie well inside the field."""
    inside = (square[..., 0] > 0).view(np.uint8)
    kernel = np.ones((2 * RIM + 1,) * 2, np.uint8)
    return _cells(cv2.erode(inside, kernel, borderValue=(0,))) > 0


def _cells(image: NDArray[Any]) -> NDArray[Any]:
    return cv2.resize(image, (CELLS, CELLS), interpolation=cv2.INTER_AREA)


def _patches(plane: Plane) -> Plane:
    return cv2.blur(_cells(plane), (3, 3))


def _sample(plane: Plane, inner: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Every other pixel of every other row, within the inner cells."""
    return plane[::2, ::2][inner.repeat(2, 0).repeat(2, 1)]


def _curvature(luma: Plane, scale: float) -> list[Plane]:
    """The second derivatives xx, xy and yy, which answer to vessels and not to uneven light."""
    smooth = cv2.GaussianBlur(luma, (0, 0), scale)
    return [cv2.Sobel(smooth, -1, x, 2 - x, scale=scale**2 / 4) for x in (2, 1, 0)]


def _by_direction(curvature: list[Plane], inner: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The mean strength of curvature along each of twelve directions."""
    angles = np.linspace(0, np.pi, 12, endpoint=False, dtype=np.float32)
    weights = np.column_stack([np.cos(angles) ** 2, np.sin(2 * angles), np.sin(angles) ** 2])
    return np.abs(weights @ np.stack([_sample(plane, inner) for plane in curvature])).mean(1)


def _less_grain(strength: Any, grain: Any, scale: float) -> Any:
    """Sensor noise would otherwise pass for detail."""
    return np.sqrt(np.maximum(strength**2 - (GRAIN_LEAK[scale] * grain) ** 2, 0))


def _blankest_side(blank: NDArray[np.bool_], box: Box) -> float:
    """The largest blank share of the outer part of the field, seen from sixteen sides.

    What the frame cuts off does not count, since many cameras cut every photo so.
    """
    steps = (np.arange(CELLS) + 0.5) / CELLS

    def in_frame(start: float, end: float) -> NDArray[np.bool_]:
        return np.abs(start + steps * (end - start) - 0.5) < 0.5 - (end - start) * RIM / SIZE

    x, y = np.meshgrid(2 * steps - 1, 2 * steps - 1)
    seen = np.outer(in_frame(box.top, box.bottom), in_frame(box.left, box.right))
    seen &= np.hypot(x, y) < 0.88
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]
    sides = np.cos(angles) * x[seen] + np.sin(angles) * y[seen] > 0.25
    return float(((sides & blank[seen]).sum(1) / (sides.sum(1) + 1)).max())
