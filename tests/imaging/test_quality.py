import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.spoiling import SPOILERS, spoil
from engine.imaging.quality import Defect, assess, is_monochrome
from engine.imaging.reading import read_image

EXPECTED = {
    Defect.BLURRED: ["gaussian blur", "defocus", "motion"],
    Defect.DARK: ["low gain", "dark gamma"],
    Defect.BURNT_OUT: ["high gain", "glare"],
    Defect.COVERED: ["black cover", "grey cover", "skin cover", "shadow"],
}


def compressed(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1])[1], cv2.IMREAD_COLOR)[
        ..., ::-1
    ].copy()


@pytest.mark.parametrize("side", [224, 448, 1400])
@pytest.mark.parametrize("gain", [0.5, 1])
def test_a_good_photo_passes_at_any_size(retina, side, gain):
    photo = cv2.resize((retina * gain).astype(np.uint8), (side, side), interpolation=cv2.INTER_AREA)
    assert assess(photo) is None


def test_what_the_frame_cuts_off_is_not_covered(retina):
    assert assess(retina[90:-90]) is None
    assert assess(np.pad(retina[50:-50], ((50, 50), (0, 0), (0, 0)))) is None


@pytest.mark.parametrize(("defect", "way"), [(d, way) for d in EXPECTED for way in EXPECTED[d]])
def test_a_spoilt_photo_gets_the_reason_that_helps(retina, defect, way):
    assert assess(spoil(retina, way, np.random.default_rng(0))) == defect


@pytest.mark.parametrize("way", SPOILERS)
def test_noise_does_not_hide_a_defect_nor_does_a_defect_hide_colour(retina, way):
    spoilt = spoil(retina, way, np.random.default_rng(1), noisy=True)
    assert assess(spoilt) is not None
    assert not is_monochrome(spoilt)


def test_haze_names_cataract():
    assert "cataract" in Defect.BLURRED


def test_a_thumbnail_is_not_graded(retina):
    assert assess(retina[::5, ::5]) == Defect.TOO_SMALL


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 500), st.integers(1, 500), st.tuples(*[st.integers(0, 255)] * 3))
def test_a_blank_image_is_never_gradable(height, width, colour):
    blank = np.full((height, width, 3), colour, np.uint8)
    assert assess(blank) is not None
    assert not is_monochrome(blank)


@pytest.mark.parametrize("tint", [(1, 1, 1), (0, 1, 0), (1, 0.7, 0.4), (0.3, 0.8, 1)])
def test_one_hue_is_monochrome(retina, tint):
    assert is_monochrome(compressed((retina[..., 1:2] * np.array(tint)).astype(np.uint8)))
    assert not is_monochrome(retina)


def test_real_cameras(data):
    for path in (data / "camera").glob("IDRiD*"):
        photo = read_image(path, at_least=448)
        assert assess(photo) is None and not is_monochrome(photo)
    assert is_monochrome(read_image(data / "formats" / "fundus.dcm"))
