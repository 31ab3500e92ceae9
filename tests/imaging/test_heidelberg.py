import struct

import numpy as np
import pytest

from engine.errors import UnreadableImage
from engine.imaging.cases import Kind
from engine.imaging.identity import Identity, identify
from engine.imaging.reading import read_frames

GREYS = (60, 120, 200)
HEIGHT, WIDTH = 6, 8


def reflectivity(grey):
    return np.exp(grey / 255 * 8.285 - 8.3) - 2.44e-4


def vol_file():
    header = bytearray(2048)
    struct.pack_into("<12s3I24x2I", header, 0, b"HSF-OCT-103", WIDTH, len(GREYS), HEIGHT, 2, 2)
    struct.pack_into("4s", header, 84, b"OS")
    struct.pack_into("24s", header, 140, b"P-17")
    scan_header = struct.pack("<12sI", b"HSF-BS-103", 256).ljust(256, b"\0")
    scans = [np.full((HEIGHT, WIDTH), reflectivity(grey), "<f4") for grey in GREYS]
    scans[0][0, 0] = np.finfo(np.float32).max  # marks a place that was not scanned
    return header + bytes(4) + b"".join(scan_header + scan.tobytes() for scan in scans)


def e2e_b_scan(grey):
    """Its samples are floats with no sign, six bits of exponent and ten of mantissa."""
    sample = (int(np.log2(reflectivity(grey)).round()) + 63) << 10
    header = struct.pack("<5I", 0, 0x02200201, HEIGHT * WIDTH, HEIGHT, WIDTH)
    return header + np.full((HEIGHT, WIDTH), sample, "<u2").tobytes()


def e2e_file(eyes):
    items = [((1, -1, -1, -1), 9, bytes(101) + b"F" + b"P-17".ljust(29, b"\0"))]
    for series, eye in enumerate(eyes):
        items.append(((1, 1, series, -1), 11, bytes(14) + eye + bytes(12)))
        items += [((1, 1, series, 2 * at), 2**30, e2e_b_scan(g)) for at, g in enumerate(GREYS)]
    index, body = b"", b""
    for ids, kind, content in items:
        start = 36 + 52 + 52 + 44 * len(items) + len(body)
        entry = struct.pack("<4I4i2H2I", 0, start, len(content), 0, *ids, 1, 0, kind, 0)
        index += entry
        body += struct.pack("12s4x", b"MDbData") + entry + content
    header = struct.pack("<12s24x4I", b"MDbDir", len(items), 88, 0, 0)
    return b"CMDb".ljust(36, b"\0") + header + header + index + body


@pytest.mark.parametrize(
    ("content", "tolerance"), [(vol_file(), 1), (e2e_file([b"L"]), 12)], ids=["vol", "e2e"]
)
def test_b_scans_come_in_order_with_their_patient_and_eye(tmp_path, content, tolerance):
    (tmp_path / "scan").write_bytes(content)
    frames = read_frames(tmp_path / "scan")
    assert frames[0].shape == (HEIGHT, WIDTH, 3)
    assert [int(frame[3, 3, 0]) for frame in frames] == pytest.approx(GREYS, abs=tolerance)
    assert identify(tmp_path / "scan") == Identity("P-17", "left", Kind.OCT)


def test_a_place_that_was_not_scanned_is_black(tmp_path):
    (tmp_path / "scan.vol").write_bytes(vol_file())
    assert not read_frames(tmp_path / "scan.vol")[0][0, 0].any()


@pytest.mark.parametrize("content", [vol_file(), e2e_file([b"L"])], ids=["vol", "e2e"])
def test_a_cut_off_file_says_so(tmp_path, content):
    (tmp_path / "scan").write_bytes(content[:-20])
    with pytest.raises(UnreadableImage, match="cut off"):
        list(read_frames(tmp_path / "scan"))


def test_no_series_of_one_eye_is_dropped(tmp_path):
    (tmp_path / "scan.e2e").write_bytes(e2e_file([b"R", b"R"]))
    assert len(read_frames(tmp_path / "scan.e2e")) == 2 * len(GREYS)


def test_two_eyes_are_never_scored_as_one(tmp_path):
    (tmp_path / "scan.e2e").write_bytes(e2e_file([b"R", b"L"]))
    with pytest.raises(UnreadableImage, match=r"more than one eye.*export each"):
        read_frames(tmp_path / "scan.e2e")
    assert identify(tmp_path / "scan.e2e").eye == ""


def test_a_file_written_by_eyepy(data):
    path = data / "formats" / "test_volume.vol"
    assert [frame.shape for frame in read_frames(path)] == [(40, 50, 3)] * 10
    assert identify(path) == Identity("Study-01", "right", Kind.OCT)
