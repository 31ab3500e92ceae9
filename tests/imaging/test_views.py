import cv2
import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from engine.imaging import filters, frequency, overlays

VIEWS = [
    *(filters.clahe, filters.red_free, filters.median),
    *(frequency.fourier_image, frequency.wavelet_image),
    lambda pixels: frequency.band_pass(pixels, 0.2, 0.6),
]


def stripes(*cycles):
    """128 pixels square, of upright stripes."""
    wave = 128 + sum(40 * np.sin(np.arange(128) * 2 * np.pi * count / 128) for count in cycles)
    return np.tile(wave.round().astype(np.uint8)[None, :, None], (128, 1, 3))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([1, 256]))
def test_every_view_keeps_the_size_and_leaves_its_input_alone(height, width, tones):
    pixels = np.random.default_rng(0).integers(tones, size=(height, width, 3), dtype=np.uint8)
    pixels.flags.writeable = False
    for view in VIEWS:
        assert (view(pixels).shape, view(pixels).dtype) == (pixels.shape, np.uint8)
    assert np.isfinite(frequency.radial_profile(pixels)).all()


def test_filters(retina):
    assert (
        filters.clahe(retina)[150:300, 150:300].std((0, 1))[1] > retina[150:300, 150:300, 1].std()
    )
    assert np.array_equal(filters.red_free(retina)[..., 0], retina[..., 1])
    speck = np.zeros((5, 5, 3), np.uint8)
    speck[2, 2] = 255
    assert not filters.median(speck).any()


def test_stripes_show_at_their_frequency():
    spectrum = frequency.fourier_image(stripes(16))[..., 0]
    assert sorted(np.argsort(spectrum[64])[-3:]) == [48, 64, 80]
    profile = frequency.radial_profile(stripes(16))
    assert (profile[1:].argmax() + 1) / (len(profile) - 1) == pytest.approx(0.25, abs=0.02)


def test_a_band_holds_its_own_frequencies():
    both = stripes(4, 40)
    for (low, high), cycles in {(0, 0.2): 4, (0.4, 1): 40}.items():
        band = frequency.band_pass(both, low, high)
        assert np.corrcoef(band.ravel(), stripes(cycles).ravel())[0, 1] > 0.99
    assert np.array_equal(frequency.band_pass(both, 0, 1), both)


def test_ten_wavelet_bands_tile_the_image(retina):
    bands, mosaic = frequency.wavelet_bands(retina), frequency.wavelet_image(retina)
    assert len(bands) == 10
    assert np.array_equal(mosaic[:56, :56], bands["Approximation"])
    assert np.array_equal(mosaic[224:, 224:], bands["Level 1 diagonal"])
    upright = frequency.wavelet_bands(stripes(45))
    assert upright["Level 1 vertical"].any() and not upright["Level 1 horizontal"].any()


def test_the_wavelet_bands_are_those_of_a_three_level_db4_transform(retina):
    approximation, *levels = pywt.wavedec2(retina[..., 1], "db4", "periodization", level=3)
    expected = [approximation, *(abs(band) for level in levels for band in level)]
    for band, reference in zip(frequency.wavelet_bands(retina).values(), expected, strict=True):
        scaled = (reference - reference.min()) * 255 / np.ptp(reference)
        assert abs(band[..., 1] - scaled).max() < 0.6


def test_more_heat_is_lighter_and_more_opaque():
    ramp = overlays.colourise(np.linspace(0, 1, 32, dtype=np.float32)[None])
    lightness = cv2.cvtColor(ramp[..., :3].copy(), cv2.COLOR_RGB2LAB)[0, :, 0].astype(int)
    assert (np.diff(lightness) > 0).all()
    assert ramp[0, 0, 3] == 0 and ramp[0, -1, 3] == 255
    assert (np.diff(ramp[0, :, 3].astype(int)) >= 0).all()


def test_an_overlay_changes_only_what_is_hot(photo):
    heat = np.zeros((8, 8), np.float32)
    assert np.array_equal(overlays.blend(photo, heat), photo)
    heat[2, 6] = 1
    change = np.abs(overlays.blend(photo, heat).astype(int) - photo).sum(2)
    assert (np.argwhere(change).mean(0) + 0.5) / change.shape == pytest.approx(
        (2.5 / 8, 6.5 / 8), abs=0.01
    )
    assert np.array_equal(overlays.blend(photo, heat, opacity=0), photo)


def test_a_note_is_written_along_the_foot(retina):
    noted = overlays.blend(retina, np.zeros((2, 2), np.float32), note="Through the backbones")
    assert np.array_equal(noted[:400], retina[:400]) and (noted[400:] > 200).all(2).any()


def test_heat_is_saved_as_grey(tmp_path):
    overlays.save_png(tmp_path / "new" / "眼.png", np.array([[0, 0.5, 1]], np.float32))
    assert np.array(Image.open(tmp_path / "new" / "眼.png")).tolist() == [[0, 128, 255]]
