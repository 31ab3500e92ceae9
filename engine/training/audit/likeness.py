"""Whether two images are one photograph.

All fundus photos share one outline, and neighbouring B-scans share their layers, so coarse hashes
confuse them. Vessels, hairs and speckle do not repeat. Nor does the shading within the outline,
which is all that a photo through a dense cataract has.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.imaging.pixels import Pixels, Plane

SIDE = 128
_WAVES = 32  # the summary keeps this many spatial frequencies along each axis
_TRIANGLE = np.triu_indices(_WAVES)
# Different eyes rarely correlate above 0.4 in texture, or 0.85 in shading with any texture at all.
_SAME_TEXTURE, _SAME_BLEND = 0.5, 0.92

Summary = NDArray[np.float16]  # (528,), of unit length; zero for a blank image
Relief = NDArray[np.int8]  # square; positive on ridges, negative in grooves, 0 outside the picture


class Detail(NamedTuple):
    texture: Relief  # SIDE pixels square
    shading: Relief  # half that; blank for a grey image, as B-scans of one eye share their shading


def describe(pixels: Pixels) -> tuple[Summary, Detail]:
    """A summary that flips, turns and brightness leave alone, and the detail that confirms it."""
    if min(pixels.shape[:2]) > 2 * SIDE:
        pixels = _shrink(pixels, 2 * SIDE)
    grey: Plane = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    method = cv2.INTER_AREA if min(grey.shape) >= SIDE else cv2.INTER_CUBIC
    grey = cv2.resize(grey, (SIDE, SIDE), interpolation=method)
    inside = _inside(grey)
    texture = _relief(_without_stripes(_blur(grey, 0.7) - _blur(grey, 1.4)), inside, levels=1)

    # Blurring weighs only what is inside, so that the border does not bleed into the picture.
    small, weight = _shrink(grey * inside, SIDE // 2), _shrink(inside, SIDE // 2)
    fine, coarse = (_blur(small, sigma) / (_blur(weight, sigma) + 1e-4) for sigma in (1, 3))
    shading = _relief(fine - coarse, weight, levels=15)
    coloured = np.ptp(pixels[::8, ::8], axis=2).mean() > 1.5
    return _summary(shading), Detail(texture, shading if coloured else np.zeros_like(shading))


def same_photograph(first: Detail, second: Detail) -> bool:
    texture, shading = map(_correlation, first, second)
    return texture >= _SAME_TEXTURE or shading + texture / 4 >= _SAME_BLEND


def _correlation(first: Relief, second: Relief) -> float:
    """In whichever flip or quarter turn fits best."""
    a, b = first.astype(np.float32), second.astype(np.float32)
    flips = np.stack([b, b[::-1], b[:, ::-1], b[::-1, ::-1]]).reshape(4, -1)
    agreement = max((flips @ turned.ravel()).max() for turned in (a, a.T))
    return float(agreement / max(1, np.linalg.norm(a) * np.linalg.norm(b)))


def _shrink(image: Plane, side: int) -> Plane:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def _blur(plane: Plane, sigma: float) -> Plane:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def _inside(grey: Plane) -> Plane:
    """1 away from black and white borders, whose edges unrelated images share; else 0."""
    floor, top = grey.min(), grey.max()
    picture = (grey > floor + 0.03 * (top - floor)) & (grey < 250)
    return cv2.erode(picture.astype(np.float32), np.ones((7, 7), np.uint8))


def _without_stripes(band: Plane) -> Plane:
    """Take out what runs level or upright, such as the layers that neighbouring B-scans share."""
    for kernel in ((25, 1), (1, 25)):
        band = band - cv2.GaussianBlur(band, kernel, 3)
    return band


def _relief(band: Plane, weight: Plane, levels: int) -> Relief:
    """Scaled by its own typical height and capped, so that neither contrast nor glare has a say."""
    inside = weight > 0.99
    typical = np.median(np.abs(band[inside])) if inside.any() else 0
    return np.rint(levels * np.tanh(band * inside / (2 * typical + 0.01))).astype(np.int8)


def _summary(relief: Relief) -> Summary:
    """A flip changes only the signs of a cosine transform, and a quarter turn transposes it."""
    waves = np.abs(cv2.dct(relief.astype(np.float32))[:_WAVES, :_WAVES])
    waves = waves + waves.T
    # Each wave against its neighbours, since the overall fall-off is common to all images.
    around = cv2.blur(waves, (5, 5))
    summary = ((waves - around) / np.sqrt(around + 1e-6))[_TRIANGLE]
    return (summary / (np.linalg.norm(summary) + 1e-6)).astype(np.float16)
