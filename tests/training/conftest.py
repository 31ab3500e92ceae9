import zlib

import cv2
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def photo(tmp_path):
    """Write a small picture under tmp_path. Its name decides what it shows, unless `like` does."""

    def write(name, like=None, size=128, tint=(1, 0.6, 0.3)):
        noise = np.random.default_rng(zlib.crc32((like or name).encode())).random((48, 48))
        relief = cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8((90 + 80 * relief)[..., None] * tint)).save(path)
        return path

    return write
