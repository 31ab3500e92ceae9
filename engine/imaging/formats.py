"""Which format a file is in, and the limits on what it may hold."""

import re
from enum import Enum, auto
from pathlib import Path

MAX_FILE_BYTES = 2_000_000_000
MAX_PIXELS = 120_000_000  # in one frame
MAX_FRAMES = 2_000
MAX_VOLUME_PIXELS = 2_000_000_000  # in all the frames of one file


class Refusal(Exception):
    """What is wrong with a file and what to do, worded to follow the file's name."""


class Format(Enum):
    PICTURE = auto()
    HEIC = auto()
    DICOM = auto()
    VOL = auto()
    E2E = auto()


# DICOM comes first, since its preamble may imitate another format.
SIGNATURES = {
    Format.DICOM: rb".{128}DICM",
    Format.PICTURE: (
        rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP|\0\0\0\x0cjP  "
    ),
    Format.HEIC: rb".{4}ftyp(hei[cxms]|hev[cx]|mif1|msf1)",
    Format.VOL: rb"HSF-OCT|ep-v\d",
    Format.E2E: rb"CMDb",
}
BARE_DICOM = (b"\x02\x00", b"\x08\x00")  # old devices leave out the preamble

PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".tif", ".tiff"),
    *(".bmp", ".webp", ".heic", ".heif"),
}
DICOM_SUFFIXES = {".dcm", ".dicom"}

_EXPORT = "export the scan as DICOM, or its B-scans as TIFF or PNG"
_UNSUPPORTED = {
    (".fda", ".fds"): f"a Topcon file. In IMAGEnet, {_EXPORT}",
    (".img",): f"a raw Zeiss Cirrus file. In Cirrus or FORUM, {_EXPORT}",
    (".oct",): f"an Optovue or Bioptigen file. In the device's software, {_EXPORT}",
    (".opt",): f"an Optopol file. In the device's software, {_EXPORT}",
    (".sdb",): "part of a Heidelberg database. In HEYEX, export the scan as E2E, VOL or DICOM",
    (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"): (
        "a camera's raw file. In the camera's software, export it as JPEG or TIFF"
    ),
    (".avif", ".gif", ".jxl", ".ppm", ".psd"): (
        "in a format that EyeDx does not read. Save it as PNG or JPEG"
    ),
}
EXPORT_ADVICE = {
    suffix: f"is {advice}." for suffixes, advice in _UNSUPPORTED.items() for suffix in suffixes
}
# A file with one of these is meant to be an image, so it is never passed over in silence.
SUFFIXES = {*PICTURE_SUFFIXES, *DICOM_SUFFIXES, ".vol", ".e2e", *EXPORT_ADVICE}


def sniff(path: Path) -> Format | None:
    """The format that a file's first bytes show, whatever its name says."""
    with path.open("rb") as file:
        start = file.read(132)
    for candidate, signature in SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return candidate
    if path.suffix.lower() in DICOM_SUFFIXES and start.startswith(BARE_DICOM):
        return Format.DICOM
    return None


def check_limits(width: int, height: int, frames: int = 1) -> None:
    """Refuse, from its header alone, a file that is too big to decode."""
    if min(width, height, frames) < 1:
        raise ValueError("the header describes no pixels")
    if width * height > MAX_PIXELS:
        raise too_many_pixels()
    if frames > MAX_FRAMES:
        raise Refusal(f"has more than the limit of {MAX_FRAMES:,} frames. Export fewer B-scans.")
    if width * height * frames > MAX_VOLUME_PIXELS:
        raise Refusal(
            f"has more than the limit of {MAX_VOLUME_PIXELS // 10**6:,} megapixels "
            "in all its frames. Export fewer B-scans."
        )


def too_many_pixels() -> Refusal:
    return Refusal(
        f"is larger than the limit of {MAX_PIXELS // 10**6} megapixels. Export a smaller copy."
    )
