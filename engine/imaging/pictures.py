"""Ordinary image files: JPEG, PNG, TIFF, BMP, WebP and HEIC."""

import io
import threading
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from engine.imaging.formats import Refusal, check_limits
from engine.imaging.tones import eight_bit

# Decodes one frame, upright, as "L" or "RGB". It may reduce it, if given the shorter side to keep.
Decoder: TypeAlias = Callable[[int | None], Image.Image]

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "JPEG2000")
THUMBNAIL_SIDE = 256

# Pillow's limit is lower than ours, which is checked on every file.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def open_picture(path: Path) -> list[Decoder]:
    """Only a TIFF has several frames: the further images in a phone's JPEG are previews."""
    with Image.open(path, formats=FORMATS) as image:
        if image.format != "TIFF":
            check_limits(*image.size)
            return [partial(decode_picture, path)]
        pages = _full_pages(image)
    # Held in memory, since an open file could not be moved or deleted on Windows.
    content = path.read_bytes()
    tiff, lock = Image.open(io.BytesIO(content), formats=["TIFF"]), threading.Lock()

    def decode_page(page: int, at_least: int | None) -> Image.Image:
        with lock:
            tiff.seek(page)
            if max(np.atleast_1d(tiff.getexif().get(ExifTags.Base.BitsPerSample, 1))) > 8:
                return _deep(tiff, content, page)
            return _plain(ImageOps.exif_transpose(tiff))

    return [partial(decode_page, page) for page in pages]


def open_heic(path: Path) -> list[Decoder]:
    import pillow_heif

    photo = pillow_heif.open_heif(path)
    check_limits(*photo.size)
    return [lambda at_least: _plain(photo.to_pillow())]  # libheif turns it upright


def decode_picture(source: Path | io.BytesIO, at_least: int | None) -> Image.Image:
    with Image.open(source, formats=FORMATS) as image:
        check_limits(*image.size)
        if image.format == "PNG" and isinstance(source, Path) and ";16" in str(image.tile[0].args):
            return _deep(image, source.read_bytes())
        if at_least:
            image.draft(None, (at_least, at_least))
        ImageOps.exif_transpose(image, in_place=True)
        return _plain(image)


def _full_pages(tiff: Any) -> list[int]:
    """The pages of a TIFF that are not smaller copies of another."""
    sizes: list[tuple[int, int]] = []
    while True:
        sizes.append(tiff.size)
        check_limits(tiff.width, tiff.height, len(sizes))
        try:
            tiff.seek(len(sizes))
        except EOFError:
            break
    if tiff.tag_v2.next:
        raise EOFError("the last page points to another, which is missing")
    width, height = max(sizes, key=lambda size: size[0] * size[1])

    def is_preview(across: int, down: int) -> bool:
        same_shape = abs(across * height / (down * width) - 1) < 0.02
        small = max(across, down) <= THUMBNAIL_SIDE
        return (across, down) != (width, height) and (same_shape or small)

    return [page for page, size in enumerate(sizes) if not is_preview(*size)]


def _deep(image: Image.Image, content: bytes, page: int = 0) -> Image.Image:
    """An image with more than eight bits a sample."""
    if len(image.getbands()) == 1:
        return Image.fromarray(eight_bit(np.asarray(ImageOps.exif_transpose(image))))
    if image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        raise Refusal(  # Pillow and OpenCV both scramble these, without an error
            "is a 16-bit TIFF that stores its colours as separate planes. "
            "Save it with interleaved pixels, or as PNG."
        )
    image.load()  # notices a cut-off file, which OpenCV may not
    # Pillow keeps only the top eight bits of colour, and they are nearly empty in 12-bit data.
    encoded, flags = np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    _, (samples,) = cv2.imdecodemulti(encoded, flags, range=(page, page + 1))
    return Image.fromarray(eight_bit(samples[..., ::-1]))


def _plain(image: Image.Image) -> Image.Image:
    """Any colour mode as grey or RGB. What is transparent becomes black, like a camera's mask."""
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", layer.size)
        image.paste(layer, mask=layer)
    return image if image.mode in ("L", "RGB") else image.convert("RGB")
