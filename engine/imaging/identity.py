"""Whose eye a file shows, from its header where it has one, otherwise from its name."""

from contextlib import suppress
from pathlib import Path

from engine.imaging.formats import PICTURE_SUFFIXES, Format, sniff
from engine.imaging.names import Identity, identify_name, someone

__all__ = ["Identity", "identify", "identify_name"]


def identify(path: Path) -> Identity:
    """Never raises: what is wrong with a file is reported when its pixels are read."""
    name, header = identify_name(path), Identity()
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        with suppress(Exception):
            header = _from_header(path)
    return Identity(
        patient=someone(header.patient) or name.patient,
        eye=header.eye or name.eye,
        kind=header.kind or name.kind,
        date=header.date or name.date,
    )


def _from_header(path: Path) -> Identity:
    match sniff(path) if path.is_file() else None:
        case Format.DICOM:
            from engine.imaging.dicom import identify_dicom

            return identify_dicom(path)
        case Format.VOL:
            from engine.imaging.heidelberg import identify_vol

            return identify_vol(path)
        case Format.E2E:
            from engine.imaging.heidelberg import identify_e2e

            return identify_e2e(path)
    return Identity()
