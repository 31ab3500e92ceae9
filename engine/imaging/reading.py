"""Any supported file as upright RGB pixels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from engine.errors import UnreadableImage
from engine.imaging import formats, pictures
from engine.imaging.formats import Format, Refusal
from engine.imaging.pixels import Pixels


def read_image(path: Path, at_least: int | None = None, frame: int | None = None) -> Pixels:
    """One frame: of a volume, the middle one unless told, as the first is often blank.

    With `at_least` it may be reduced, keeping the shorter side that long.
    """
    frames = read_frames(path, at_least)
    frame = len(frames) // 2 if frame is None else frame
    if frame >= len(frames):
        raise UnreadableImage(f"{path.name} has no frame {frame + 1}. Score the file again.")
    return frames[frame]


def read_frames(path: Path, at_least: int | None = None) -> Sequence[Pixels]:
    """One frame for a photo, many for a volume.

    A frame is decoded each time it is asked for, so that too can raise UnreadableImage.
    """
    with _explained(path):
        return _Frames(path, _open(path), at_least)


@dataclass(frozen=True)
class _Frames(Sequence[Pixels]):
    path: Path
    decoders: list[pictures.Decoder]
    at_least: int | None

    def __len__(self) -> int:
        return len(self.decoders)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return replace(self, decoders=self.decoders[index])
        decode = self.decoders[index]
        with _explained(self.path):
            samples = np.array(_reduced(decode(self.at_least), self.at_least))
        return samples if samples.ndim == 3 else cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)


def _reduced(image: Image.Image, at_least: int | None) -> Image.Image:
    """Reduce by the steps that a JPEG decoder takes, so that every container gives one size."""
    spare = min(image.size) // at_least if at_least else 1
    return image.reduce(1 << (spare.bit_length() - 1)) if spare > 1 else image


def _open(path: Path) -> list[pictures.Decoder]:
    size = path.stat().st_size
    if not path.is_file():
        raise Refusal(
            "is not a file, or is a folder that may not be opened. Check its permissions."
        )
    if size == 0:
        raise Refusal("is empty. Copy or export it again.")
    found, advice = formats.sniff(path), formats.EXPORT_ADVICE.get(path.suffix.lower())
    if advice and found is not Format.DICOM:  # a raw file would pass for a TIFF of its preview
        raise Refusal(advice)
    if size > formats.MAX_FILE_BYTES:
        raise Refusal(
            f"is larger than the limit of {formats.MAX_FILE_BYTES // 10**9} GB. "
            "Export one scan to a file, or compress it."
        )
    match found:
        case Format.PICTURE:
            return pictures.open_picture(path)
        case Format.HEIC:
            return pictures.open_heic(path)
        case Format.DICOM:
            from engine.imaging.dicom import open_dicom

            return open_dicom(path)
        case Format.VOL:
            from engine.imaging.heidelberg import open_vol

            return open_vol(path)
        case Format.E2E:
            from engine.imaging.heidelberg import open_e2e

            return open_e2e(path)
    raise Refusal(
        "is damaged, or is not an image. Export it as JPEG, PNG, TIFF, BMP, WebP, HEIC or DICOM."
    )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Decoders fail on bad bytes with errors of every type. Say what each means to the user."""
    try:
        yield
    except ImportError:
        raise  # a fault of the installation, not of the file
    except Exception as error:
        raise UnreadableImage(f"{path.name} {_problem(error)}") from error


def _problem(error: Exception) -> str:
    match error:
        case Refusal():
            return str(error)
        case Image.DecompressionBombError():
            return str(formats.too_many_pixels())
        case Image.UnidentifiedImageError():
            return "is damaged, or is a rare variant of its format. Export it as an 8-bit PNG."
        case FileNotFoundError():
            return "cannot be found. Check the name, and that its drive is connected."
        case MemoryError():
            return "does not fit in the free memory. Close other programs and try again."
        case OSError(strerror=str(cause)) if error.filename:
            return f"cannot be opened ({cause}). Check its permissions, or copy it elsewhere."
    return "is damaged or cut off. Copy or export it again."
