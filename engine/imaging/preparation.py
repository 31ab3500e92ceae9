"""From a decoded image to what a network sees, and from its heat map back to the image."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from engine.imaging import field, filters, frequency
from engine.imaging.field import WHOLE, Box
from engine.imaging.pixels import Pixels, Plane

MAP_SIZE = 768  # the longer side of a heat map
REFERENCE_COLOUR = np.array([150, 100, 70], np.float32)
# Clipping at 255 would hide the cup inside a bright disc.
SOFT_HIGHLIGHTS = np.interp(range(512), (0, 170, 270, 511), (0, 170, 225, 255)).astype(np.uint8)


def flatten(square: Pixels) -> Pixels:
    """Replace a fundus photo's own colour and lighting with standard ones, keeping its detail.

    What is left no longer says which camera took it. Pure black is taken as outside the field.
    """
    size = square.shape[1::-1]
    inside = cv2.erode(255 - cv2.inRange(square, (0, 0, 0), (0, 0, 0)), np.ones((3, 3), np.uint8))

    def smooth(image: Pixels) -> Plane:
        coarse = cv2.resize(image, (56, 56), interpolation=cv2.INTER_AREA).astype(np.float32)
        return cv2.GaussianBlur(coarse, (0, 0), 5)

    lit = smooth(cv2.bitwise_and(square, square, mask=inside))
    background = lit / (smooth(inside)[..., None] / 255 + 1e-3)
    gain = np.repeat(250 / (background.mean(2, keepdims=True) + 12), 3, axis=2)
    offset = REFERENCE_COLOUR - gain * background
    levels = square * cv2.resize(gain, size) + cv2.resize(offset, size)
    flat = SOFT_HIGHLIGHTS[np.clip(levels, 0, 511).astype(np.uint16)]
    return cv2.bitwise_and(flat, flat, mask=inside)


FILTERS: dict[str, Callable[[Pixels], Pixels]] = {
    "clahe": filters.clahe,
    "median": filters.median,
    "flatten": flatten,
}
FREQUENCY_VIEWS: dict[str, Callable[[Pixels], Pixels]] = {
    "fourier": frequency.fourier_image,
    "wavelet": frequency.wavelet_image,
}


@dataclass(frozen=True)
class Preparation:
    """Two steps, `square` and `finish`, so that training can augment between them."""

    size: int
    stream: str = "photo"
    crop_field: bool = False
    lanczos: bool = False
    filter: str = "none"

    def __call__(self, pixels: Pixels, prefiltered: bool = False) -> Pixels:
        return self.finish(self.square(pixels), prefiltered)

    def square(self, pixels: Pixels) -> Pixels:
        if self.crop_field:
            return field.crop(pixels, field.find_field(pixels), self.size)
        if self.lanczos:
            from PIL import Image  # unlike OpenCV's, its Lanczos does not alias when shrinking

            square = Image.fromarray(pixels).resize((self.size,) * 2, Image.Resampling.LANCZOS)
            return np.array(square)
        shrinking = min(pixels.shape[:2]) >= self.size
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        return cv2.resize(pixels, (self.size, self.size), interpolation=method)

    def finish(self, square: Pixels, prefiltered: bool = False) -> Pixels:
        """`prefiltered` images come with CLAHE or the median filter already applied."""
        if self.filter in FILTERS and not (prefiltered and self.filter in ("clahe", "median")):
            square = FILTERS[self.filter](square)
        return FREQUENCY_VIEWS[self.stream](square) if self.stream in FREQUENCY_VIEWS else square

    def box(self, pixels: Pixels) -> Box:
        """The part of the image that the square shows."""
        return field.find_field(pixels).box if self.crop_field else WHOLE


def restore(grid: Plane, box: Box, shape: tuple[int, ...]) -> Plane:
    """Lay a coarse map of `box` out in the framing of an image of this (height, width)."""
    height, width = (max(1, round(side * MAP_SIZE / max(shape[:2]))) for side in shape[:2])
    smooth = cv2.resize(grid, (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_CUBIC)
    across = (box.right - box.left) * width / MAP_SIZE
    down = (box.bottom - box.top) * height / MAP_SIZE
    placement = np.array([[across, 0, box.left * width], [0, down, box.top * height]])
    return np.maximum(cv2.warpAffine(smooth, placement, (width, height)), 0)
