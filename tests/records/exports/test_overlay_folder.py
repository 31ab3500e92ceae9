import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from engine.errors import EyeDxError
from engine.jobs import finish
from engine.records.filenames import FileNames, folded
from engine.records.overlays import write_overlays
from engine.scoring.results import Status


@pytest.fixture
def stems(explain, tmp_path):
    def write(*results, anonymous=False):
        written = finish(write_overlays(results, tmp_path / "out", explain, anonymous))
        assert len(list((tmp_path / "out").iterdir())) == 2 * len(written)
        return [path.name.removesuffix(".overlay.png") for path in written]

    return write


def test_both_pictures_keep_the_photos_framing(scored, stems, tmp_path, wide_photo):
    assert stems(scored("a.b.png"), scored("dark.jpg", status=Status.UNGRADABLE)) == ["a.b"]
    heat = Image.open(tmp_path / "out" / "a.b.heat.png")
    overlay = Image.open(tmp_path / "out" / "a.b.overlay.png")
    assert heat.size == overlay.size == wide_photo.size and heat.mode == "L"
    assert (heat.getpixel((80, 50)), heat.getpixel((220, 150))) == (255, 0)
    changed = (np.array(overlay) != np.array(wide_photo)).any(axis=2)
    assert changed[50, 80] and not changed[150, 220]


def test_equal_names_are_told_apart_by_their_folder_or_type(scored, stems):
    names = ["monday/1.jpg", "tuesday/1.jpg", "x/Eye.jpg", "x/eye.png", "monday/2.jpg"]
    assert stems(*map(scored, names)) == ["monday_1", "tuesday_1", "Eye_jpg", "eye_png", "2"]


def test_a_photo_has_an_overlay_for_each_case_that_it_is_in(scored, stems):
    assert stems(scored("p.jpg"), scored("p.jpg", scan="s.png")) == ["p", "p.with-s", "s"]


def test_anonymous_overlays_are_numbered(scored, stems):
    results = scored("secret.jpg"), scored("secret.jpg", scan="secret/scan.png")
    expected = ["image-001", "image-001.with-image-002", "image-002"]
    assert stems(*results, anonymous=True) == expected


def test_an_input_named_like_an_output_is_left_alone(scored, explain):
    results = [scored("a.jpg"), scored("a.heat.png")]
    image = results[1].case.path
    before = image.read_bytes()
    assert len(finish(write_overlays(results, image.parent, explain))) == 2
    assert image.read_bytes() == before


def test_a_missing_image_is_reported_and_holds_up_no_other(scored, explain, tmp_path):
    results = [scored("gone.jpg"), scored("here.jpg")]
    results[0].case.path.unlink()
    with pytest.raises(EyeDxError, match=r"1 of the cases .*gone\.jpg"):
        finish(write_overlays(results, tmp_path / "out", explain))
    assert (tmp_path / "out" / "here.overlay.png").exists()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", "A", "a-2", "../a", "CON", "a:", "é", "é", "眼" * 200])))
def test_claimed_names_are_distinct_and_portable(wishes):
    claimed = list(map(FileNames().claim, wishes))
    assert len(set(map(folded, claimed))) == len(wishes)
    for name in claimed:
        assert not set(name) & set("/\\:") and not name.startswith(".") and name != "CON"
        assert len(f"{name}.overlay.png".encode()) < 255
