"""Any supported file as upright RGB pixels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from engine.errors import UnreadableImage
from engine.imaging.pixels import Pixels


def read_image(path: Path, at_least: int | None = None, frame: int = 0) -> Pixels:
    """One frame. With `at_least` it may be reduced, keeping the shorter side that long."""
    return read_frames(path, at_least)[frame]


def read_frames(path: Path, at_least: int | None = None) -> Sequence[Pixels]:
    try:
        with Image.open(path) as image:
            if at_least:
                image.draft("RGB", (at_least, at_least))
            ImageOps.exif_transpose(image, in_place=True)
            return [np.array(image if image.mode == "RGB" else image.convert("RGB"))]
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableImage(
            f"{path.name} is damaged or not an image. Export it again."
        ) from error
