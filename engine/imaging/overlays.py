"""Heat maps as pictures."""

import textwrap
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from engine.imaging.pixels import Pixels, Plane
from engine.storage import writing

# Blue through cyan to white. Lightness rises all the way, so it reads in any colour vision, and
# no part of it can be mistaken for a retina's own reds and yellows.
RAMP = np.array([(20, 40, 200), (0, 120, 255), (0, 200, 255), (130, 245, 255), (255, 255, 255)])
OPAQUE_FROM = 0.6  # the heat at which the colour is at full strength

_LEVELS = np.linspace(0, 1, 256)
_COLOURS = np.column_stack(
    [np.interp(_LEVELS, np.linspace(0, 1, len(RAMP)), channel) for channel in RAMP.T]
    + [np.interp(_LEVELS, (0, OPAQUE_FROM), (0, 255))]
).round()


def grey(heat: Plane) -> NDArray[np.uint8]:
    """Heat from 0 to 1 as (height, width) uint8."""
    return np.rint(np.nan_to_num(heat).clip(0, 1) * 255).astype(np.uint8)


def colourise(heat: Plane) -> NDArray[np.uint8]:
    """Heat from 0 to 1 as (height, width, 4) uint8 RGBA, transparent where there is none."""
    return _COLOURS.astype(np.uint8)[grey(heat)]


def blend(pixels: Pixels, heat: Plane, opacity: float = 0.6, note: str = "") -> Pixels:
    """The image under its heat map, which is stretched to fit. A note is written along the foot."""
    picture = Image.fromarray(pixels)
    table = (_COLOURS * (1, 1, 1, opacity)).round().astype(np.uint8)
    levels = cv2.resize(grey(heat), picture.size, interpolation=cv2.INTER_LINEAR)
    layer = Image.fromarray(levels)
    layer.putpalette(table.tobytes(), "RGBA")
    layer = layer.convert("RGBA")
    picture.paste(layer, mask=layer)
    if note:
        _caption(picture, note)
    return np.array(picture)


def save_png(path: Path, array: NDArray[Any]) -> None:
    """Write grey, RGB or RGBA uint8, or a heat map of floats from 0 to 1 as grey."""
    image = Image.fromarray(grey(array) if array.dtype.kind == "f" else array)
    with writing(path) as scratch:
        image.save(scratch, "PNG", compress_level=1)  # photos gain little from more, and slowly


def _caption(picture: Image.Image, note: str) -> None:
    size = max(10, min(picture.size) // 36)
    font, draw = ImageFont.load_default(size), ImageDraw.Draw(picture)
    text = textwrap.fill(note, max(1, int(picture.width / (0.6 * size))))
    top = picture.height - draw.textbbox((0, 0), text, font)[3] - size
    draw.rectangle((0, top, *picture.size), fill="black")
    draw.text((size // 2, top + size // 2), text, fill="white", font=font)
