import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from eyedx_gui.review.welcome import SAMPLE


@pytest.fixture(scope="session")
def photo():
    return Image.open(SAMPLE).resize((600, 600))


@pytest.fixture
def clinic(tmp_path, photo):
    """A camera's export: three photos, a blurred one, a cut-off file, and one that is no image."""
    folder = tmp_path / "clinic"
    folder.mkdir()
    photo.save(folder / "101_left.jpg")
    ImageOps.mirror(photo).save(folder / "101_right.jpg")
    ImageEnhance.Color(photo).enhance(0.8).save(folder / "=2+3.png")
    photo.filter(ImageFilter.GaussianBlur(14)).save(folder / "202_left.jpg")
    (folder / "303_left.jpg").write_bytes(SAMPLE.read_bytes()[:9000])
    (folder / "notes.txt").write_text("Not an image")
    return folder


@pytest.fixture
def two_photos(tmp_path, photo):
    folder = tmp_path / "two"
    folder.mkdir()
    photo.save(folder / "7_left.jpg")
    ImageOps.mirror(photo).save(folder / "7_right.jpg")
    return folder
