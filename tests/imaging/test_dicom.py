import io

import gdcm
import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, dcmread, encaps, pixels, uid

from engine.errors import UnreadableImage
from engine.imaging.cases import Kind
from engine.imaging.identity import Identity, identify
from engine.imaging.reading import read_frames, read_image

LOSSLESS = ["JPEGLosslessProcess14_1", "JPEG2000Lossless", "JPEGLSLossless", "RLELossless"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "IM000001"


def save(dataset, path, syntax=None):
    dataset.save_as(path, enforce_file_format=True)
    if syntax:
        reader, change, writer = (
            gdcm.ImageReader(),
            gdcm.ImageChangeTransferSyntax(),
            gdcm.ImageWriter(),
        )
        reader.SetFileName(str(path))
        assert reader.Read()
        change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
        change.SetInput(reader.GetImage())
        assert change.Change()
        writer.SetFileName(str(path))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()


def wrap(dataset, content, colours, syntax=uid.JPEGBaseline8Bit):
    dataset.PixelData = encaps.encapsulate([content])
    dataset["PixelData"].is_undefined_length = True
    dataset.PhotometricInterpretation = colours
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def as_jpeg(photo, **options):
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, "JPEG", quality=95, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("syntax", [None, *LOSSLESS])
def test_a_lossless_photo_gives_the_very_pixels(make_dicom, path, photo, syntax):
    save(make_dicom(photo), path, syntax)
    assert np.array_equal(read_image(path), photo)


@pytest.mark.parametrize("syntax", [None, *LOSSLESS])
def test_a_volume_gives_each_frame(make_dicom, path, photo, syntax):
    volume = np.ascontiguousarray(photo.transpose(2, 0, 1))
    save(make_dicom(volume, "MONOCHROME2"), path, syntax)
    assert np.array_equal([frame[..., 1] for frame in read_frames(path)], volume)


@pytest.mark.parametrize("at_least", [None, 20])
def test_a_wrapped_jpeg_reads_like_the_bare_one(make_dicom, path, photo, at_least):
    path.with_suffix(".jpg").write_bytes(as_jpeg(photo))
    save(wrap(make_dicom(photo), as_jpeg(photo), "YBR_FULL_422"), path)
    assert np.array_equal(
        read_image(path, at_least), read_image(path.with_suffix(".jpg"), at_least)
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("keep_rgb", [False, True])
def test_a_jpeg_labelled_rgb_is_not_green(make_dicom, path, photo, keep_rgb):
    save(wrap(make_dicom(photo), as_jpeg(photo, keep_rgb=keep_rgb), "RGB"), path)
    assert np.abs(read_image(path).astype(int) - photo).mean() < 3


def test_uncompressed_ybr_is_not_green(make_dicom, path, photo):
    save(make_dicom(pixels.convert_color_space(photo, "RGB", "YBR_FULL"), "YBR_FULL"), path)
    assert np.abs(read_image(path).astype(int) - photo).max() <= 1


@pytest.mark.parametrize(("bits", "stored"), [(8, 8), (12, 12), (12, 16), (16, 16)])
def test_monochrome1_is_not_inverted(make_dicom, path, photo, bits, stored):
    inverse = np.rint((255 - photo[..., 0]) / 255 * (2**bits - 1))
    save(make_dicom(inverse.astype("u1" if bits == 8 else "u2"), "MONOCHROME1", stored), path)
    assert np.array_equal(read_image(path)[..., 0], photo[..., 0])


def test_deep_samples_are_shown_through_their_window(make_dicom, path, photo):
    deep = photo[..., 0].astype(np.uint16) + 1000
    save(make_dicom(deep, "MONOCHROME2", 16, WindowCenter=1128, WindowWidth=256), path)
    assert np.array_equal(read_image(path)[..., 0], photo[..., 0])


def test_a_file_without_a_preamble(make_dicom, tmp_path, photo):
    bare = Dataset()
    bare.update(make_dicom(photo))
    bare.save_as(tmp_path / "old.dcm", implicit_vr=True, little_endian=True)
    assert np.array_equal(read_image(tmp_path / "old.dcm"), photo)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("syntax", [None, *LOSSLESS])
def test_a_cut_off_file_says_so(make_dicom, path, photo, syntax):
    save(make_dicom(photo), path, syntax)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UnreadableImage, match="cut off"):
        read_image(path)


@pytest.mark.parametrize("syntax", ["JPEG2000Lossless", "JPEGLSLossless"])
@pytest.mark.parametrize("lie", [{"Rows": 500}, {"SamplesPerPixel": 3, "PlanarConfiguration": 0}])
def test_pixels_that_disagree_with_their_header_are_refused(make_dicom, path, photo, syntax, lie):
    save(make_dicom(photo[..., 0].copy(), "MONOCHROME2"), path, syntax)
    dataset = dcmread(path)
    dataset.update(lie)
    dataset.save_as(path)
    with pytest.raises(UnreadableImage, match="damaged"):
        read_image(path)


def test_too_many_frames_are_refused_from_the_header(make_dicom, path, photo):
    save(make_dicom(photo, NumberOfFrames=100_000), path)
    with pytest.raises(UnreadableImage, match="limit of 2,000 frames"):
        read_frames(path)


def test_a_video_says_how_to_export(make_dicom, path, photo):
    save(wrap(make_dicom(photo), b"video!", "YBR_PARTIAL_420", uid.MPEG2MPML), path)
    with pytest.raises(UnreadableImage, match=r"MPEG2.*Export it uncompressed"):
        read_frames(path)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"PatientID": "A7 ", "ImageLaterality": "R"}, Identity("A7", "right")),
        ({"Laterality": "R", "Modality": "OPT"}, Identity("12", "right", Kind.OCT)),
        (
            {"PatientID": "ANONYMOUS", "StudyDate": "20240501"},
            Identity("12", "left", None, "20240501"),
        ),
    ],
)
def test_the_header_comes_before_the_name(make_dicom, tmp_path, photo, tags, expected):
    save(make_dicom(photo, **tags), tmp_path / "12_left.dcm")
    assert identify(tmp_path / "12_left.dcm") == expected


def test_files_from_real_devices(data):
    folder = data / "formats"
    assert read_image(folder / "eye.dcm").shape == (576, 768, 3)
    assert read_image(folder / "fundus.dcm").shape == (768, 768, 3)
    assert [identify(folder / name).eye for name in ("eye.dcm", "fundus.dcm")] == ["left", "right"]
    with pytest.raises(UnreadableImage, match="no image in it"):
        read_image(folder / "OT.dcm")
