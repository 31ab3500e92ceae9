"""Inputs for the smoke test, made on the spot so that it needs no data set."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from pydicom import Dataset
from pydicom.uid import OphthalmicPhotography8BitImageStorage, generate_uid

SAMPLE = Path(__file__).resolve().parent.parent / "assets" / "sample_retina.jpg"


def make_clinic(folder: Path) -> None:
    """A photo with a scan of the same eye, a DICOM photo, and an empty file."""
    folder.mkdir()
    shutil.copy(SAMPLE, folder / "1001_left.jpg")
    _b_scan().save(folder / "1001_left_oct.png")
    _dicom_photo().save_as(folder / "photo.dcm", enforce_file_format=True)
    (folder / "empty.jpg").touch()


def make_classes(folder: Path) -> None:
    """Two classes that any backbone tells apart."""
    random = np.random.default_rng(0)
    for shape in ("ellipse", "rectangle"):
        (folder / shape).mkdir(parents=True)
        for number in range(20):
            image = Image.new("RGB", (224, 224), "grey")
            for x, y, *colour in random.integers(0, 190, (12, 5)).tolist():
                getattr(ImageDraw.Draw(image), shape)((x, y, x + 40, y + 40), tuple(colour))
            image.save(folder / shape / f"{shape}{number}.png")


def _b_scan() -> Image.Image:
    """The retina's layers under speckle, with a foveal pit."""
    rows, columns = np.mgrid[:496, :768]
    floor = 290 - 25 * ((columns - 384) / 384) ** 2
    thickness = 85 - 35 * np.exp(-(((columns - 384) / 55) ** 2))
    depth = (rows - floor) / thickness + 1  # 0 at the inner surface, 1 at the pigment epithelium
    depths = (-0.03, 0.03, 0.13, 0.26, 0.38, 0.48, 0.6, 0.76, 0.84, 0.9, 0.97, 1.07, 1.5, 2.1)
    levels = (16, 185, 95, 130, 65, 120, 50, 55, 205, 115, 235, 105, 60, 18)
    speckle = np.random.default_rng(0).gamma(16, 1 / 16, depth.shape)
    return Image.fromarray((np.interp(depth, depths, levels) * speckle).clip(0, 255).astype("u1"))


def _dicom_photo() -> Dataset:
    photo = Dataset()
    photo.SOPClassUID, photo.SOPInstanceUID = OphthalmicPhotography8BitImageStorage, generate_uid()
    photo.Modality, photo.PatientID, photo.ImageLaterality = "OP", "1002", "L"
    photo.set_pixel_data(np.asarray(Image.open(SAMPLE)), "RGB", 8)
    return photo
