"""The round field of a fundus photo, and the square that holds it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.imaging.pixels import Pixels, Plane

Mask: TypeAlias = NDArray[Any]  # (height, width) uint8
Polygon: TypeAlias = NDArray[Any]  # (points, 2) float32: x and y

SEARCH_SIZE = 256  # lengths below are in pixels at this size
BLACK = 6  # the noise in a camera's mask stays below this
FLAT = 4  # how far compression moves a flat colour
SMALLEST_FIELD = 0.05  # of the frame's area
TAB = 1.04  # the tab that marks a field's top sticks out no further, as a share of its radius
RIM = 3.5


class Box(NamedTuple):
    """In fractions of the image's width and height. It may reach past the image's edges."""

    left: float
    top: float
    right: float
    bottom: float


WHOLE = Box(0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Field:
    box: Box  # the square around the field's circle, also where the frame cuts the circle off
    outline: Polygon  # convex, in fractions


def find_field(pixels: Pixels) -> Field:
    """Where no field stands out from a background, the whole frame is the field."""
    scale = SEARCH_SIZE / max(pixels.shape[:2])
    width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    small = cv2.blur(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), (3, 3))
    backdrop = _backdrop(small)
    light = _brightest(small) & ~backdrop
    bright = np.percentile(light[backdrop == 0], 90) if not backdrop.all() else 0
    lit: Mask = (light > max(BLACK, 0.12 * bright)).astype(np.uint8)
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    if lit.mean() < SMALLEST_FIELD:
        lit = np.ones_like(lit)
    hull = _hull(lit)
    (x, y), radius = cv2.minEnclosingCircle(hull)
    if backdrop.any():  # a pale backdrop bleeds into the rim, and would show beside the tab
        hull = _largest(_body(lit, trim=RIM))
    box = Box(
        (x - radius) / width, (y - radius) / height, (x + radius) / width, (y + radius) / height
    )
    return Field(box, hull / np.array([width, height], np.float32))


def crop(pixels: Pixels, field: Field, size: int) -> Pixels:
    """The field in a square of `size`. Exactly the pixels outside the field are pure black."""
    left, top, right, bottom = field.box
    width, height = max(1, round(size / (right - left))), max(1, round(size / (bottom - top)))
    shrinking = width < pixels.shape[1]
    scaled = cv2.resize(
        pixels, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    )
    corner = np.round([left * width, top * height])
    shift = np.array([[1, 0, -corner[0]], [0, 1, -corner[1]]])
    square = cv2.warpAffine(scaled, shift, (size, size), flags=cv2.INTER_NEAREST)
    inside = np.zeros((size, size, 3), np.uint8)
    outline = np.round(field.outline * [width, height] - corner - 0.5).astype(np.int32)
    cv2.fillConvexPoly(inside, outline, (255, 255, 255))
    return np.maximum(square, 1) & inside


def _brightest(pixels: Pixels) -> Mask:
    return cv2.max(cv2.max(pixels[..., 0], pixels[..., 1]), pixels[..., 2])


def _backdrop(small: Pixels) -> Mask:
    """255 where a flat colour other than black fills the corners, such as white or grey."""
    side = max(1, min(small.shape[:2]) // 32)
    ends = (slice(side), slice(-side, None))
    corners = np.array([small[rows, columns].reshape(-1, 3) for rows in ends for columns in ends])
    colour = np.median(corners, (0, 1))  # text may cover a corner, but not most of all four
    matching = np.abs(corners - colour).max(2) <= FLAT
    neutral = np.ptp(colour) <= FLAT + 0.15 * colour.max()
    # A photo cropped to within its field has retina in the corners: coloured, and never this even.
    flat = matching.mean() > 0.5 if neutral else (corners == colour).all(2).mean() > 0.7
    if colour.max() <= 2 * BLACK or not flat:
        return np.zeros(small.shape[:2], np.uint8)
    return cv2.inRange(small, colour - 2 * FLAT, colour + 2 * FLAT)


def _hull(lit: Mask) -> Polygon:
    """The convex hull of the largest lit shape, less any text, label or border that touches it."""
    hull = _largest(lit)
    filled = cv2.fillConvexPoly(np.zeros_like(lit), hull.astype(np.int32), (1,))
    if not cv2.erode(filled & ~lit, np.ones((3, 3), np.uint8)).any():
        return hull  # convex, so nothing sticks out of it
    (x, y), radius = cv2.minEnclosingCircle(_largest(_body(lit)))
    if cv2.minEnclosingCircle(hull)[1] <= TAB * radius:
        return hull
    circle = cv2.circle(np.zeros_like(lit), (int(x), int(y)), round(radius), (1,), cv2.FILLED)
    return _largest(lit & circle)


def _body(shape: Mask, trim: float = 0) -> Mask:
    """What a large disc can reach while it stays `trim` inside the shape. It is never empty."""
    depth = _depth(np.pad(shape, 1))[1:-1, 1:-1]
    reach = 0.4 * depth.max()
    return (_depth((depth < reach).view(np.uint8)) < max(reach - trim, 1)).view(np.uint8)


def _depth(shape: Mask) -> Plane:
    return cv2.distanceTransform(shape, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _largest(mask: Mask) -> Polygon:
    """The convex hull of the largest shape, through the centres of its pixels."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    return hull.reshape(-1, 2).astype(np.float32) + 0.5
