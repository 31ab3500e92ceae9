"""Whether two images are one photograph, judged on their fine detail.

All fundus photos share one outline, and neighbouring B-scans share their layers, so coarse hashes
confuse them. Vessels, hairs and speckle do not repeat.
"""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.imaging.pixels import Pixels, Plane

SIDE = 128
_WAVES = 32  # the summary keeps this many spatial frequencies along each axis
_TRIANGLE = np.triu_indices(_WAVES)
SUMMARY_LENGTH = len(_TRIANGLE[0])

Summary: TypeAlias = NDArray[np.float16]  # (SUMMARY_LENGTH,), of unit length; zero if blank
Detail: TypeAlias = NDArray[Any]  # (SIDE, SIDE) int8: 1 on ridges, -1 in grooves, else 0


def describe(pixels: Pixels) -> tuple[Summary, Detail]:
    """A summary that flips, turns and brightness leave alone, and the detail that confirms it."""
    # Green shows vessels best, and clips later than red when a photo is brightened.
    green = np.ascontiguousarray(pixels[..., 1])
    if min(green.shape) > 2 * SIDE:
        green = cv2.resize(green, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if min(green.shape) >= SIDE else cv2.INTER_CUBIC
    grey = cv2.resize(green.astype(np.float32), (SIDE, SIDE), interpolation=method)
    inside = _inside(grey)
    return _summary(_relief(grey, inside, 1.5, 4)), _relief(grey, inside, 0.7, 1.4)


def likeness(first: Detail, second: Detail) -> float:
    """The correlation of two images' detail, in whichever flip or quarter turn fits best."""
    a, b = first.astype(np.float32), second.astype(np.float32)
    flips = np.stack([b, b[::-1], b[:, ::-1], b[::-1, ::-1]]).reshape(4, -1)
    agreement = (flips @ np.stack([a.ravel(), a.T.ravel()], axis=1)).max()
    return float(agreement / max(1, np.sqrt(np.count_nonzero(first) * np.count_nonzero(second))))


def _inside(grey: Plane) -> NDArray[np.bool_]:
    """Away from black and white borders, whose edges unrelated images share."""
    floor, top = grey.min(), grey.max()
    picture = (grey > floor + 0.03 * (top - floor)) & (grey < 250)
    return cv2.erode(picture.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0


def _relief(grey: Plane, inside: NDArray[np.bool_], fine: float, coarse: float) -> Detail:
    """The sign of the stronger half of the detail between two scales, so contrast has no say."""
    band = cv2.GaussianBlur(grey, (0, 0), fine) - cv2.GaussianBlur(grey, (0, 0), coarse)
    if not inside.any():
        return np.zeros(grey.shape, np.int8)
    strong = np.abs(band) > np.median(np.abs(band[inside]))
    return (np.sign(band) * (strong & inside)).astype(np.int8)


def _summary(relief: Detail) -> Summary:
    """A flip changes only the signs of a cosine transform, and a quarter turn transposes it."""
    waves = np.abs(cv2.dct(relief.astype(np.float32))[:_WAVES, :_WAVES])
    waves += waves.T
    # Each wave against its neighbours, since the overall fall-off is common to all images.
    summary = (waves / (cv2.blur(waves, (5, 5)) + 1e-6) - (waves > 0))[_TRIANGLE]
    return (summary / (np.linalg.norm(summary) + 1e-6)).astype(np.float16)
