import numpy as np
import pytest

from engine.imaging.augmentation import STYLES, augment, dust
from engine.imaging.preparation import Preparation


@pytest.mark.parametrize("style", STYLES)
def test_a_style_follows_its_seed_and_keeps_the_surround_black(retina, style):
    square = Preparation(112, crop_field=True).square(retina)
    for seed in range(5):
        first, again = (augment(square, style, np.random.default_rng(seed), True) for _ in "12")
        assert np.array_equal(first, again)
        assert (first.shape, first.dtype) == (square.shape, np.uint8)
        assert first[56, 56].all() and not first[0, 0].any()


@pytest.mark.parametrize("seed", range(5))
def test_dust_is_small_and_changes_no_hue(seed):
    clean = np.full((392, 392, 3), (200, 100, 50), np.uint8)
    light = dust(clean, np.random.default_rng(seed)) / clean
    assert 0 < (light != 1).mean() < 0.05
    assert np.ptp(light, axis=2).max() < 0.02
