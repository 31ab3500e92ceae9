"""Ways to ruin a fundus photo, each at a random strength, for measuring the quality gate."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from engine.imaging.field import find_field
from engine.imaging.pixels import Pixels, Plane

SKIN = np.array([215, 160, 130])
LENS = np.array([200, 170, 130])  # the colour of a cataract's haze


@dataclass(frozen=True)
class Scene:
    light: Plane  # (height, width, 3), 0 to 255
    x: Plane  # from the field's centre, in radii
    y: Plane
    diameter: float
    reach: Any  # 1 where a veil or cover lies: on the field alone, or on the whole frame
    pick: Callable[[float, float], float]

    def mixed(self, colour: Any, amount: Any) -> Plane:
        return self.light + (colour - self.light) * (amount * self.reach)

    def gaussian(self, least: float, most: float) -> Plane:
        return cv2.GaussianBlur(self.light, (0, 0), self.diameter * self.pick(least, most))

    def smeared(self, kernel: Plane) -> Plane:
        return cv2.filter2D(self.light, -1, kernel / kernel.sum())

    def covered(self, colour: Any) -> Plane:
        """About half of the field, from any side, with an edge from sharp to soft."""
        angle = self.pick(0, 2 * np.pi)
        depth = self.x * np.cos(angle) + self.y * np.sin(angle) - self.pick(-0.2, 0.1)
        return self.mixed(colour, np.clip(depth / self.pick(0.07, 0.5) ** 2 + 0.5, 0, 1))


def _defocus(scene: Scene) -> Plane:
    side = 2 * round(scene.diameter * scene.pick(0.016, 0.04)) + 1
    return scene.smeared(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))


def _motion(scene: Scene) -> Plane:
    half, angle = round(scene.diameter * scene.pick(0.025, 0.05)), scene.pick(0, np.pi)
    x, y = round(half * np.cos(angle)), round(half * np.sin(angle))
    kernel = np.zeros((2 * half + 1,) * 2, np.uint8)
    return scene.smeared(cv2.line(kernel, (half - x, half - y), (half + x, half + y), (1,)))


def _haze(scene: Scene) -> Plane:
    amount = scene.pick(0.5, 0.7) * scene.reach
    return scene.gaussian(0.004, 0.008) * (1 - amount) + LENS * scene.pick(0.7, 1.1) * amount


def _glare(scene: Scene) -> Plane:
    distance = np.hypot(scene.x - scene.pick(-0.3, 0.3), scene.y - scene.pick(-0.3, 0.3))
    glow = scene.pick(1.5, 2) * np.exp(-((distance / scene.pick(0.6, 0.9)) ** 2))
    return scene.mixed(255, np.minimum(glow, 1))


SPOILERS: dict[str, Callable[[Scene], Plane]] = {
    "gaussian blur": lambda scene: scene.gaussian(0.008, 0.025),
    "defocus": _defocus,
    "motion": _motion,
    "haze": _haze,
    "veil": lambda scene: scene.mixed(scene.pick(170, 255), scene.pick(0.75, 0.9)),
    "low gain": lambda scene: scene.light * scene.pick(0.04, 0.16),
    "dark gamma": lambda scene: 180 * (scene.light / 255) ** scene.pick(3.5, 5),
    "high gain": lambda scene: scene.light * scene.pick(4, 7),
    "light gamma": lambda scene: 255 * (scene.light / 255) ** scene.pick(0.12, 0.25),
    "glare": _glare,
    "black cover": lambda scene: scene.covered(scene.pick(0, 10)),
    "grey cover": lambda scene: scene.covered(scene.pick(40, 180)),
    "skin cover": lambda scene: scene.covered(SKIN * scene.pick(0.45, 1.1)),
    "shadow": lambda scene: scene.covered(scene.light * scene.pick(0.04, 0.12)),
}


def spoil(pixels: Pixels, way: str, random: np.random.Generator, noisy: bool = False) -> Pixels:
    """The photo ruined in one of the SPOILERS' ways, then saved as a JPEG would be."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = np.array(find_field(pixels).box) * ((width, height) * 2)
    x = (2 * np.arange(width) - left - right) / (right - left)
    y = (2 * np.arange(height) - top - bottom) / (right - left)
    x, y = x[None, :, None], y[:, None, None]
    reach = np.hypot(x, y) < 1 if random.random() < 0.5 else 1
    scene = Scene(pixels.astype(np.float32), x, y, right - left, reach, random.uniform)
    light = SPOILERS[way](scene)
    if noisy:
        light = light + random.standard_normal(light.shape, np.float32) * random.uniform(2, 7)
    jpeg, quality = io.BytesIO(), int(random.integers(75, 96))
    Image.fromarray(light.clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=quality)
    return np.array(Image.open(jpeg))
