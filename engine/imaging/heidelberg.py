"""Heidelberg Spectralis exports, .vol and .e2e, through eyepy."""

import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from eyepy.core.utils import from_e2e_intensity, from_vol_intensity
from eyepy.io.he import e2e_format, vol_reader
from eyepy.io.he.e2e_reader import HeE2eReader
from PIL import Image

from engine.imaging.cases import Kind
from engine.imaging.formats import Refusal, check_limits
from engine.imaging.names import EYES, Identity
from engine.imaging.pictures import Decoder

VOL_HEADER = type(vol_reader.vol_format)(*vol_reader.vol_format.subcons[:-2])  # less the images
E2E_TYPES = e2e_format.TypesEnum
E2E_IMAGE_HEADER = struct.Struct("<60x4xI4xII")  # a container's header, then type, height, width
E2E_B_SCAN = 0x02200201


def open_vol(path: Path) -> list[Decoder]:
    header = VOL_HEADER.parse_file(path)
    check_limits(header.size_x, header.size_y, header.n_bscans)

    def decode(scan: Any, at_least: int | None) -> Image.Image:
        return Image.fromarray(from_vol_intensity(np.nan_to_num(scan.data).clip(min=0)))

    return [partial(decode, scan) for scan in vol_reader.HeVolReader(path).parsed_file.bscans]


def identify_vol(path: Path) -> Identity:
    header = VOL_HEADER.parse_file(path)
    eye = EYES.get(header.scan_position.strip().casefold(), "")
    return Identity(header.patient_id.strip(), eye, Kind.OCT)


def open_e2e(path: Path) -> list[Decoder]:
    """Every B-scan of every series, provided that they are all of one eye."""
    _check_whole(path)
    with HeE2eReader(path) as reader:
        scans = _b_scans(reader)
        identities = {_identify_series(series) for series in scans}
    if not scans:
        raise Refusal("holds no OCT B-scans. In HEYEX, export the OCT scan as E2E, VOL or DICOM.")
    if len(identities) > 1:
        raise Refusal(
            "holds scans of more than one eye, and one result cannot speak for them all. "
            "In HEYEX, export each eye's scan to a file of its own."
        )

    def decode(start: int, at_least: int | None) -> Image.Image:
        with path.open("rb") as file:
            file.seek(start)
            scan = e2e_format.datacontainer_format.parse_stream(file).item.data
        return Image.fromarray(from_e2e_intensity(scan))

    return [partial(decode, start) for starts in scans.values() for start in starts]


def identify_e2e(path: Path) -> Identity:
    with HeE2eReader(path) as reader:
        identities = {_identify_series(series) for series in _b_scans(reader)}
    return identities.pop() if len(identities) == 1 else Identity(kind=Kind.OCT)


def _check_whole(path: Path) -> None:
    """eyepy stops quietly where a file is cut off, which would drop the later B-scans."""
    index = e2e_format.e2e_format.parse_file(path)
    ends = [folder.start + folder.size for chunk in index.chunks for folder in chunk.folders]
    if not ends or max(index.header.current, index.header.prev, *ends) > path.stat().st_size:
        raise EOFError("the index points past the end of the file")


def _b_scans(reader: HeE2eReader) -> dict[Any, list[int]]:
    """Where in the file each series' B-scans start."""
    starts: dict[Any, list[int]] = {}
    count = 0
    for series in reader.series:
        for _, part in sorted(series.slices.items()):
            for image in part.folders.get(E2E_TYPES.image, ()):
                reader.file_object.seek(image.start)
                header = reader.file_object.read(E2E_IMAGE_HEADER.size)
                image_type, height, width = E2E_IMAGE_HEADER.unpack(header)
                if image_type == E2E_B_SCAN:
                    count += 1
                    check_limits(width, height, count)
                    starts.setdefault(series, []).append(image.start)
    return starts


def _identify_series(series: Any) -> Identity:
    patients = series.study.patient.folders.get(E2E_TYPES.patient)
    sides = series.folders.get(E2E_TYPES.laterality)
    return Identity(
        patient=patients[0].data.patient_id.strip() if patients else "",
        eye=EYES.get(sides[0].data.laterality.name.casefold(), "") if sides else "",
        kind=Kind.OCT,
    )
