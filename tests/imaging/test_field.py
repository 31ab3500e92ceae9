import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from engine.imaging.field import crop, find_field

MARGIN = 100


def circle(pixels):
    """The field's box, in pixels."""
    return np.array(find_field(pixels).box) * (pixels.shape[1::-1] * 2)


def framed(retina, colour=0):
    return np.pad(retina, ((0, 0), (MARGIN, MARGIN), (0, 0)), constant_values=colour)


def on_backdrop(retina, colour):
    pixels = framed(retina)
    pixels[pixels.max(2) < 40] = colour
    return pixels


def labelled(pixels, colour, size):
    image = Image.fromarray(pixels)
    text, font = "ID 123456 OD\n2024-05-01 10:22", ImageFont.load_default(size)
    ImageDraw.Draw(image).text((4, 4), text, colour, font, stroke_width=size // 24)
    return np.array(image)


VARIANTS = {
    "white": lambda retina: on_backdrop(retina, 255),
    "grey": lambda retina: on_backdrop(retina, 128),
    "dark grey": lambda retina: on_backdrop(retina, 30),
    "white margins": lambda retina: framed(retina, 255),
    "small text": lambda retina: labelled(framed(retina), "white", 14),
    "text that touches": lambda retina: labelled(framed(retina), "yellow", 32),
    "text on white": lambda retina: labelled(on_backdrop(retina, 255), "black", 32),
    "label bar": lambda retina: cv2.rectangle(framed(retina), (0, 425), (648, 448), (255,) * 3, -1),
    "dark": lambda retina: framed(retina) // 8,
}


def test_the_box_is_the_square_around_the_circle(retina):
    """The tab on the sample's rim moves it by up to 11 pixels."""
    assert circle(framed(retina)) == pytest.approx((MARGIN, 0, MARGIN + 448, 448), abs=12)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_circle_is_found_whatever_is_around_it(retina, variant):
    assert circle(VARIANTS[variant](retina)) == pytest.approx(circle(framed(retina)), abs=12)


@pytest.mark.parametrize("variant", ["white", "grey"])
def test_no_backdrop_is_left_in_the_crop(retina, variant):
    pixels = VARIANTS[variant](retina)
    square = crop(pixels, find_field(pixels), 224)
    assert not square[0, 0].any()
    assert not ((np.ptp(square, axis=2) < 10) & (square[..., 0] > 100)).any()


def test_a_cut_off_circle_keeps_its_size(retina):
    cut = circle(framed(retina)[60:-60]) + np.array([0, 60, 0, 60])
    assert cut == pytest.approx(circle(framed(retina)), abs=8)


def test_a_photo_with_no_background_is_kept_whole(retina):
    outline = find_field(retina[120:330, 120:330]).outline
    assert cv2.contourArea(outline) > 0.98


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 600), st.integers(1, 600), st.integers(1, 12), st.integers(0, 255))
def test_any_image_gives_a_square(height, width, blocks, brightest):
    pattern = np.random.default_rng(blocks).integers(0, 2, (blocks, blocks, 1)) * brightest
    pixels = cv2.resize(np.repeat(pattern, 3, 2).astype(np.uint8), (width, height))
    square = crop(pixels, find_field(pixels), 64)
    assert (square.shape, square.dtype) == ((64, 64, 3), np.uint8)
