"""DICOM ophthalmic photos and OCT volumes."""

import io
import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from PIL import Image
from pydicom import encaps, pixels, uid

from engine.imaging.cases import Kind
from engine.imaging.formats import Refusal, check_limits
from engine.imaging.names import EYES, Identity
from engine.imaging.pictures import Decoder, decode_picture
from engine.imaging.tones import between, eight_bit

JPEG_2000 = (uid.JPEG2000, uid.JPEG2000Lossless)
SYNTAXES = (
    *uid.UncompressedTransferSyntaxes,
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *uid.RLETransferSyntaxes,
    *JPEG_2000,
)


def open_dicom(path: Path) -> list[Decoder]:
    header = _header(path)
    if "Rows" not in header:
        raise Refusal(
            "is a DICOM file with no image in it, such as a report or a device's raw data. "
            "Export the photo or scan itself."
        )
    frames = int(header.get("NumberOfFrames") or 1)
    check_limits(header.Columns, header.Rows, frames)
    dataset = pydicom.dcmread(path, force=True)
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    if syntax not in SYNTAXES:
        raise Refusal(
            f"is a DICOM file in an encoding that EyeDx does not read ({syntax.name}). "
            "Export it uncompressed, or as JPEG or JPEG 2000."
        )
    if "PixelData" not in dataset:
        raise EOFError("the file ends before its pixels do")
    return [partial(_decode, dataset, index, frames) for index in range(frames)]


def identify_dicom(path: Path) -> Identity:
    header = _header(path)
    sides = [header.get("ImageLaterality"), header.get("Laterality")]
    for shared in header.get("SharedFunctionalGroupsSequence", ()):
        sides += [part.get("FrameLaterality") for part in shared.get("FrameAnatomySequence", ())]
    return Identity(
        patient=str(header.get("PatientID") or "").strip(),
        eye=EYES.get(str(next(filter(None, sides), "")).casefold(), ""),
        kind=Kind.OCT if header.get("Modality") == "OPT" else None,
        date=str(header.get("StudyDate") or ""),
    )


def _header(path: Path) -> pydicom.Dataset:
    return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def _decode(dataset: pydicom.Dataset, index: int, frames: int, at_least: int | None) -> Image.Image:
    colours, syntax = dataset.PhotometricInterpretation, dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed:
        stream = encaps.get_frame(dataset.PixelData, index, number_of_frames=frames)
        if syntax == uid.JPEGBaseline8Bit and colours.startswith(("YBR", "MONOCHROME2")):
            # An ordinary JPEG in a wrapper: read it as quickly, and to the same pixels.
            return decode_picture(io.BytesIO(stream), at_least)
        _check_shape(stream, syntax, (dataset.Rows, dataset.Columns, dataset.SamplesPerPixel))
    samples = pixels.pixel_array(dataset, index=index)  # turns YBR into RGB
    if colours == "PALETTE COLOR":
        colour = pixels.apply_color_lut(samples, dataset)[..., :3]
        return Image.fromarray(eight_bit(colour, 8 if colour.dtype == np.uint8 else None))
    tones = _windowed(samples, dataset)
    return Image.fromarray(255 - tones if colours == "MONOCHROME1" else tones)


def _check_shape(stream: bytes, syntax: uid.UID, expected: tuple[int, int, int]) -> None:
    """GDCM ends the whole process if one of these streams disagrees with the DICOM header."""
    if syntax in uid.JPEGLSTransferSyntaxes:
        shape = struct.unpack_from(">5xHHB", stream, stream.index(b"\xff\xf7"))
    elif syntax in JPEG_2000:
        with Image.open(io.BytesIO(stream), formats=["JPEG2000"]) as image:
            shape = (image.height, image.width, len(image.getbands()))
    else:
        return
    if shape != expected:
        raise ValueError(f"the pixels are {shape}, and the header says {expected}")


def _windowed(samples: NDArray[Any], dataset: pydicom.Dataset) -> NDArray[np.uint8]:
    """Deep grey samples are shown through the window that the device chose, if it chose one."""
    bits = dataset.BitsStored
    if bits > 8 and samples.ndim == 2 and dataset.get("WindowWidth"):
        centre, width = (float(np.ravel(dataset.get(f"Window{n}"))[0]) for n in ("Center", "Width"))
        values = pixels.apply_modality_lut(samples, dataset)
        return between(values, centre - width / 2, centre + width / 2 - 1)
    return eight_bit(samples, bits if bits < 16 else None)
