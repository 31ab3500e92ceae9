"""Random changes to a training image. Each takes a square image and a seeded generator."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from engine.imaging.pixels import Pixels

Change: TypeAlias = Callable[[Pixels, Generator], Pixels]


def augment(square: Pixels, style: str, random: Generator, keep_black: bool = False) -> Pixels:
    """With `keep_black`, the surround of a cropped fundus stays pure black."""
    moves, tints = STYLES[style]
    for move in moves:
        square = move(square, random)
    tinted = square
    for tint in tints:
        tinted = tint(tinted, random)
    if not keep_black:
        return tinted
    inside = cv2.erode(255 - cv2.inRange(square, (0, 0, 0), (0, 0, 0)), np.ones((3, 3), np.uint8))
    return cv2.bitwise_and(np.maximum(tinted, 1), np.full_like(tinted, 255), mask=inside)


def sometimes(chance: float, change: Change) -> Change:
    return lambda image, random: change(image, random) if random.random() < chance else image


def flip(image: Pixels, random: Generator, vertical: bool = False) -> Pixels:
    return cv2.flip(image, 0 if vertical else 1) if random.random() < 0.5 else image


def warp(
    image: Pixels,
    random: Generator,
    degrees: float = 0,
    zoom: tuple[float, float] = (1, 1),
    shift: float = 0,
    stretch: float = 1,
) -> Pixels:
    size = len(image)
    angle, scale = random.uniform(-degrees, degrees), random.uniform(*zoom)
    matrix = np.array(cv2.getRotationMatrix2D((size / 2, size / 2), angle, scale), float)
    taller = stretch ** random.uniform(-1, 1)
    matrix[1] = matrix[1] * taller + [0, 0, (1 - taller) * size / 2]
    matrix[:, 2] += random.uniform(-shift, shift, 2) * size
    return cv2.warpAffine(image, matrix, (size, size), flags=cv2.INTER_CUBIC)


def cut_off(image: Pixels, random: Generator) -> Pixels:
    """Some cameras cut the field's top and bottom off. That must say nothing about disease."""
    band = round(len(image) * random.uniform(0.03, 0.12))
    return cv2.copyMakeBorder(
        image[band : len(image) - band], band, band, 0, 0, cv2.BORDER_CONSTANT
    )


def jitter(image: Pixels, random: Generator, amount: float = 0.2, colour: bool = True) -> Pixels:
    brightness, contrast, saturation = random.uniform(1 - amount, 1 + amount, 3)
    if colour:
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        image = cv2.addWeighted(image, saturation, grey, 1 - saturation, 0)
    mean = float(np.mean(cv2.mean(image)[:3]))
    return cv2.addWeighted(
        image, brightness * contrast, image, 0, brightness * mean * (1 - contrast)
    )


def tone(image: Pixels, random: Generator, cast: float = 0) -> Pixels:
    """Another sensor's response: a gamma, and a gain for each channel."""
    gamma = np.exp(random.uniform(-0.3, 0.3) + random.uniform(-cast, cast, 3) / 2)
    curve = np.linspace(0, 1, 256)[:, None] ** gamma * random.uniform(1 - cast, 1 + cast / 2, 3)
    return cv2.LUT(image, np.clip(curve * 255, 0, 255).astype(np.uint8)[None])


def refocus(image: Pixels, random: Generator) -> Pixels:
    """A softer lens, or a camera that sharpens."""
    amount = random.uniform(-0.8, 1.0)
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), 1), -amount, 0)


def noise(
    image: Pixels, random: Generator, deviation: tuple[float, float], grey: bool = False
) -> Pixels:
    grain = random.standard_normal((*image.shape[:2], 1 if grey else 3), np.float32)
    return np.clip(image + grain * (255 * random.uniform(*deviation)), 0, 255).astype(np.uint8)


def dust(image: Pixels, random: Generator) -> Pixels:
    """Specks on the optics dim every colour alike, where blood dims green far more than red."""
    size, light = len(image), np.ones(image.shape[:2], np.float32)
    for _ in range(random.integers(1, 9)):
        radius, speck = size * 0.003 * 6 ** random.random(), np.zeros_like(light)
        centre = (random.uniform(0.12, 0.88, 2) * size).tolist()
        axes = (random.uniform(1.3, 2.7, 2) * radius).tolist()
        cv2.ellipse(speck, (centre, axes, random.uniform(0, 180)), (1,), cv2.FILLED)
        shadow = cv2.GaussianBlur(speck, (0, 0), 0.5 + radius * random.uniform(0.1, 0.7))
        light *= 1 - random.uniform(-0.1, 0.3) * shadow  # some reflect the flash instead
    return np.clip(image * light[..., None] + 0.5, 0, 255).astype(np.uint8)


def compress(image: Pixels, random: Generator) -> Pixels:
    _, encoded = cv2.imencode(
        ".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(85, 99))]
    )
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


_rotate_45 = partial(warp, degrees=45)
_random_crop = partial(warp, zoom=(1, 1.2), shift=0.05)
_heavy_noise = sometimes(0.5, partial(noise, deviation=(0.1, 0.1)))  # variance 0.01

# Each style is its changes of geometry, then its changes of colour.
STYLES: dict[str, tuple[list[Change], list[Change]]] = {
    "none": ([], []),
    "flips": ([flip, partial(flip, vertical=True)], []),
    "light": ([flip, partial(warp, degrees=15)], [jitter]),
    "crops": ([flip, partial(warp, degrees=10, zoom=(1, 1.15), shift=0.04)], [jitter]),
    "noisy": ([flip, _rotate_45], [_heavy_noise]),
    "noisy-rare": ([flip, _rotate_45, _random_crop], [partial(jitter, colour=False), _heavy_noise]),
    "cameras": (
        [
            flip,
            sometimes(0.7, partial(warp, degrees=20, zoom=(0.94, 1.1), shift=0.02)),
            sometimes(0.3, cut_off),
        ],
        [
            partial(tone, cast=0.2),
            sometimes(0.6, jitter),
            sometimes(0.5, refocus),
            sometimes(0.2, partial(noise, deviation=(0, 0.012))),
            sometimes(0.2, compress),
        ],
    ),
    "scanners": (
        [flip, partial(warp, degrees=8, zoom=(0.9, 1.15), shift=0.1, stretch=1.35)],
        [
            tone,
            partial(jitter, colour=False),
            sometimes(0.4, refocus),
            sometimes(0.5, partial(noise, deviation=(0, 0.08), grey=True)),
        ],
    ),
}
STYLES["dusty"] = STYLES["cameras"][0], [sometimes(0.6, dust), *STYLES["cameras"][1]]
