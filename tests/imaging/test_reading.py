import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from engine.errors import UnreadableImage
from engine.imaging import formats
from engine.imaging.reading import read_frames, read_image

CONTAINERS = ["JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000"]


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()


def encoded(pixels, container, **options):
    buffer = io.BytesIO()
    if container == "HEIF":
        pillow_heif.from_pillow(Image.fromarray(pixels)).save(buffer, quality=95, **options)
    else:
        Image.fromarray(pixels).save(buffer, container, **options)
    return buffer.getvalue()


def rotation(tag):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = tag
    return exif


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.bmp", "a.webp", "a.jp2", "眼底 é.PNG"])
def test_a_lossless_container_gives_the_very_pixels(tmp_path, photo, name):
    Image.fromarray(photo).save(tmp_path / name, lossless=True)
    pixels = read_image(tmp_path / name)
    assert np.array_equal(pixels, photo)
    assert pixels.dtype == np.uint8 and pixels.flags.writeable and pixels.flags.c_contiguous


def test_content_decides_the_format_and_not_the_extension(tmp_path, photo):
    (tmp_path / "a.jpg").write_bytes(encoded(photo, "PNG"))
    assert np.array_equal(read_image(tmp_path / "a.jpg"), photo)


@pytest.mark.parametrize("container", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize(("tag", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_rotation_tag_is_applied_once(tmp_path, photo, container, tag, turns):
    content = encoded(np.rot90(photo, turns), container, exif=rotation(tag).tobytes())
    (tmp_path / "a").write_bytes(content)
    assert difference(read_image(tmp_path / "a"), photo) < 6


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("gain", [1, 4, 16, 256, 257])
@pytest.mark.parametrize("colour", [True, False])
def test_eight_to_sixteen_bits_in_a_sixteen_bit_file(tmp_path, photo, suffix, gain, colour):
    deep = photo.astype(np.uint16) * gain + (gain - 1) % 256 // 2
    cv2.imwrite(tmp_path / f"a{suffix}", deep[..., ::-1] if colour else deep[..., 0])
    expected = photo if colour else photo[..., [0, 0, 0]]
    assert np.array_equal(read_image(tmp_path / f"a{suffix}"), expected)


def test_a_deep_colour_png_is_turned_upright(tmp_path, photo):
    content = cv2.imencode(".png", np.rot90(photo)[..., ::-1].astype(np.uint16) * 257)[1].tobytes()
    exif = b"eXIf" + rotation(6).tobytes()[6:]
    chunk = struct.pack(">I", len(exif) - 4) + exif + struct.pack(">I", zlib.crc32(exif))
    (tmp_path / "a.png").write_bytes(content[:33] + chunk + content[33:])
    assert np.array_equal(read_image(tmp_path / "a.png"), photo)


def test_a_dark_sixteen_bit_photo_stays_dark(tmp_path, photo):
    cv2.imwrite(tmp_path / "a.png", (photo // 20).astype(np.uint16)[..., ::-1] * 257)
    assert np.array_equal(read_image(tmp_path / "a.png"), photo // 20)


def test_deep_colour_planes_are_refused_and_not_scrambled(tmp_path, photo):
    planes = photo.transpose(2, 0, 1).astype(np.uint16) * 257
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    with pytest.raises(UnreadableImage, match="separate planes"):
        read_image(tmp_path / "a.tif")


def test_floats_from_zero_to_one(tmp_path, photo):
    Image.fromarray(photo[..., 1].astype(np.float32) / 255).save(tmp_path / "a.tif")
    assert np.array_equal(read_image(tmp_path / "a.tif"), photo[..., [1, 1, 1]])


@pytest.mark.parametrize(
    ("mode", "name"),
    [("RGBA", "a.png"), ("P", "a.png"), ("CMYK", "a.tif"), ("CMYK", "a.jpg"), ("LA", "a.png")],
)
def test_colour_modes(tmp_path, photo, mode, name):
    image = Image.fromarray(photo).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / name, **({"quality": 95} if name == "a.jpg" else {}))
    expected = np.array(image.convert("RGB")) if mode == "LA" else photo
    assert difference(read_image(tmp_path / name), expected) < 3


def test_what_is_transparent_is_black(tmp_path, photo):
    layer = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    layer[:10] = (255, 255, 255, 0)
    Image.fromarray(layer).save(tmp_path / "a.png")
    pixels = read_image(tmp_path / "a.png")
    assert not pixels[:10].any() and np.array_equal(pixels[10:], photo[10:])


@pytest.mark.parametrize("at_least", [20, 49, 100, 224, 1000])
def test_every_container_is_reduced_alike(tmp_path, retina, at_least):
    Image.fromarray(retina[:401]).save(tmp_path / "a.jpg", quality=95)
    Image.open(tmp_path / "a.jpg").save(tmp_path / "a.png")
    jpeg, png = (read_image(tmp_path / name, at_least) for name in ("a.jpg", "a.png"))
    assert difference(jpeg, png) < 2
    assert min(at_least, 401) <= min(jpeg.shape[:2]) <= 2 * at_least


def test_the_pages_of_a_tiff_are_frames(tmp_path, photo):
    first, *rest = (Image.fromarray(photo[..., channel]) for channel in range(3))
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    frames = read_frames(tmp_path / "a.tif")
    assert np.array_equal(read_image(tmp_path / "a.tif", frame=2)[..., 0], photo[..., 2])
    with pytest.raises(UnreadableImage, match="no frame 4"):
        read_image(tmp_path / "a.tif", frame=3)
    (tmp_path / "a.tif").unlink()  # nothing holds the file open
    assert np.array_equal(np.dstack([frame[..., 0] for frame in frames]), photo)
    assert len(frames[1:]) == 2


@pytest.mark.parametrize(("container", "order"), [("MPO", 1), ("TIFF", 1), ("TIFF", -1)])
def test_a_preview_does_not_make_a_volume(tmp_path, photo, container, order):
    first, second = [Image.fromarray(photo), Image.fromarray(photo).reduce(4)][::order]
    first.save(tmp_path / "a", container, save_all=True, append_images=[second])
    (only,) = read_frames(tmp_path / "a")
    assert difference(only, photo) < 6


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("container", [*CONTAINERS, "HEIF"])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_cut_off_file_says_so(tmp_path, photo, container, kept):
    content = encoded(photo, container)
    (tmp_path / "cut").write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(UnreadableImage, match=r"^cut is damaged"):
        read_image(tmp_path / "cut")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_cut_off_volume_never_just_loses_pages(tmp_path, photo, compression):
    pages = [Image.fromarray(photo[..., 1])] * 3
    whole = encoded(
        photo[..., 1], "TIFF", save_all=True, append_images=pages, compression=compression
    )
    for kept in range(100, len(whole) - 200, 331):
        (tmp_path / "a.tif").write_bytes(whole[:kept])
        with pytest.raises(UnreadableImage):
            list(read_frames(tmp_path / "a.tif"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.sampled_from(CONTAINERS), st.integers(0, 300), st.binary(min_size=1, max_size=4))
def test_damage_gives_pixels_or_a_message(tmp_path_factory, photo, container, at, noise):
    content = bytearray(encoded(photo[:32, :32], container))
    content[at : at + len(noise)] = noise
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        assert read_image(path).shape[2] == 3
    except UnreadableImage as error:
        assert str(error).startswith("damaged ")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jpg", b"", "is empty"),
        ("a.jpg", b"<html>", "not an image"),
        ("a.FDA", b"FOCTFDA", "Topcon.*export"),
        ("a.nef", b"II*\0", "raw file.*export"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableImage, match=f"^{name} .*{words}"):
        read_image(tmp_path / name)


def test_a_missing_file(tmp_path):
    with pytest.raises(UnreadableImage, match="cannot be found"):
        read_image(tmp_path / "gone.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, photo, side):
    content = bytearray(encoded(photo, "BMP"))
    struct.pack_into("<ii", content, 18, side, side)
    (tmp_path / "a.bmp").write_bytes(content)
    with pytest.raises(UnreadableImage, match="limit of 120 megapixels"):
        read_frames(tmp_path / "a.bmp")


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_FRAMES", "MAX_VOLUME_PIXELS"])
def test_the_other_limits(tmp_path, photo, monkeypatch, limit):
    pages = [Image.fromarray(photo)] * 2
    (tmp_path / "a.tif").write_bytes(encoded(photo, "TIFF", save_all=True, append_images=pages))
    monkeypatch.setattr(formats, limit, 2)
    with pytest.raises(UnreadableImage, match="the limit of"):
        read_frames(tmp_path / "a.tif")


def test_reading_a_jpeg_imports_no_slow_library(tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "a.jpg")
    script = (
        "import sys, pathlib; from engine.imaging import frequency, identity, pairing, reading;"
        "path = pathlib.Path(sys.argv[1]); reading.read_image(path); identity.identify(path);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.jpg"], text=True)
    assert not {"pydicom", "eyepy", "pywt", "scipy", "pillow_heif"} & set(loaded.split())


def test_camera_photos_are_decoded_small(data):
    assert read_image(data / "camera" / "IDRiD_025.jpg", at_least=448).shape == (712, 1072, 3)
