import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from engine.storage import ASSETS


@pytest.fixture(scope="session")
def retina():
    """A real colour fundus photo on black, 448 pixels square."""
    with Image.open(ASSETS / "sample_retina.jpg") as image:
        pixels = np.array(image.resize((448, 448), Image.Resampling.LANCZOS))
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def photo(retina):
    """Small, and neither square nor symmetric, so that any turn or flip shows."""
    return np.ascontiguousarray(retina[40:360:4, ::4])


@pytest.fixture
def make_dicom():
    def make(samples, colours="RGB", bits=8, **tags):
        dataset = pydicom.Dataset()
        dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
        dataset.set_pixel_data(samples, colours, bits)
        dataset.update(tags)
        dataset.preamble = bytes(128)
        return dataset

    return make
