"""Samples of any depth as eight bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SENSOR_DEPTHS = (8, 10, 12, 14, 16)


def eight_bit(samples: NDArray[Any], bits: int | None = None) -> NDArray[np.uint8]:
    """Grey or colour samples as uint8 of the same shape. `bits` is their depth, where known."""
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
        if samples.min() > -0.5 and samples.max() < 1.5:  # 0 to 1, with a filter's overshoot
            samples = samples.clip(0, 1) * 255
    low, high = float(samples.min()), float(samples.max())
    if low < 0 or high >= 2**16:  # no agreed black or white, so the image's own range must do
        return between(samples, low, high)
    whole = (np.rint(samples) if samples.dtype.kind == "f" else samples).astype(np.uint16)
    bits = bits or _depth(whole)
    if bits < 8:
        return between(whole, 0, 2**bits - 1)
    return np.minimum(whole >> (bits - 8), 255).astype(np.uint8)


def between(samples: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    """Spread the samples from `black` to `white` over 0..255."""
    scaled = (samples.astype(np.float32) - black) * (255 / ((white - black) or 1))
    return np.rint(scaled.clip(0, 255)).astype(np.uint8)


def _depth(samples: NDArray[np.uint16]) -> int:
    """Cameras often put 10 or 12 bits in a 16-bit file, which would otherwise look black."""
    some = samples.ravel()[::7]
    if not (some % 257).any() or not (some % 16).any():
        return 16  # fewer bits, already scaled to fill sixteen: if it is dark, it really is
    needed = int(samples.max()).bit_length()
    return next(depth for depth in SENSOR_DEPTHS if depth >= needed)
