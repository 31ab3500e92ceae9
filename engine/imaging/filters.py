"""Views of an image that bring out detail. Each keeps the size of its input."""

import cv2

from engine.imaging.pixels import Pixels


def clahe(pixels: Pixels) -> Pixels:
    """Equalise local contrast in lightness alone, so that colours keep their hue."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8)).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def red_free(pixels: Pixels) -> Pixels:
    """The green channel as grey, in which vessels and haemorrhages stand out most."""
    return cv2.cvtColor(pixels[..., 1], cv2.COLOR_GRAY2RGB)


def median(pixels: Pixels) -> Pixels:
    """A 3×3 median, which calms the speckle of an OCT scan."""
    return cv2.medianBlur(pixels, 3)
