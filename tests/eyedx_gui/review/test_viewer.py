import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.models.vocabulary import plain
from engine.scoring.results import HeatMap
from eyedx_gui import dialogs
from eyedx_gui.review.camera import Camera
from eyedx_gui.review.scenes import layers_of


def test_each_view_of_a_photo(launch, two_photos, tmp_path, monkeypatch):
    user = launch(two_photos).settle()
    original = np.array(Image.open(user.session.item.case.path))
    [pane] = user.picture.panes
    assert np.array_equal(pane.levels[0], original)
    assert pane.layer.map.label == user.session.item.result.leading_label

    user.press("B")
    assert user.picture.opacity == 0
    bar = user.station.result.findings.bars[-1]
    user.click(bar)
    assert user.settle().picture.panes[0].layer.map.label == bar.label and bar.lit
    assert user.picture.opacity > 0 and plain(bar.label) in user.picture.caption
    user.press("L")
    assert user.settle().picture.panes[0].layer.map.label != bar.label

    user.press("D", "+", "+")
    bare, covered = user.picture.panes
    stage = user.viewer.stage
    QTest.mousePress(stage, Qt.MouseButton.LeftButton, pos=QPoint(200, 200))
    QTest.mouseMove(stage, QPoint(170, 170))
    QTest.mouseRelease(stage, Qt.MouseButton.LeftButton, pos=QPoint(170, 170))
    assert not bare.layer and covered.layer
    assert user.picture.camera(bare) == user.picture.camera(covered)
    assert user.picture.camera(bare).zoom > 1 and user.picture.camera(bare).y > 0.5
    user.press("D", "0", "3")
    assert np.array_equal(user.settle().picture.panes[0].levels[0][..., 0], original[..., 1])

    user.press("4")
    spectrum, held = user.settle().picture.panes
    assert user.viewer.band_strip.bars.values and not spectrum.layer
    user.viewer.band_strip.low.setValue(60)
    spectrum, finer = user.settle().picture.panes
    assert spectrum.rings == (0.6, 0.61) and not np.array_equal(held.levels[0], finer.levels[0])

    user.press("5")
    assert len({pane.title for pane in user.settle().picture.panes}) == 10
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: tmp_path / "view.png")
    user.press("Ctrl+S")
    user.settle()
    assert np.array(Image.open(tmp_path / "view.png")).std() > 10


def test_the_next_case_is_ready_before_the_user_arrives(launch, two_photos):
    user = launch(two_photos).settle()
    user.press("A")
    assert user.picture.panes[0].layer.map.source == user.session.item.case.path


def test_one_cases_image_is_never_shown_under_anothers_name(launch, clinic):
    user = launch(clinic).settle()
    for name in reversed(user.listed):
        user.select(name)
        assert all(pane.source[0].name == name for pane in user.picture.panes)


def test_faint_heat_is_not_stretched(tmp_path):
    heat = np.full((4, 4), 0.03, np.float32)
    [layer] = layers_of([HeatMap("amd", "photo", tmp_path, 0, heat)])
    assert layer.colours[..., 3].max() < 20


@settings(max_examples=60, derandomize=True)
@given(st.floats(1, 20), st.floats(0.3, 0.7), st.floats(0.3, 0.7), st.floats(1, 1.5))
def test_zooming_keeps_the_point_under_the_pointer(zoom, x, y, factor):
    sizes, pointer = ((4000, 3000), (800, 600)), (300, 200)
    before = Camera(zoom, x, y)
    points = []
    for camera in (before, before.zoomed(factor, pointer, *sizes)):
        left, top, width, height = camera.place(*sizes)
        assert left <= 1e-6 and left + width >= 800 - 1e-6
        points.append(((pointer[0] - left) / width, (pointer[1] - top) / height))
    assert points[0] == pytest.approx(points[1])
