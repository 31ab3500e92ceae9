"""An image by spatial frequency: what a frequency stream sees, and what the viewer shows."""

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.imaging.pixels import Pixels, Plane

WAVELET = "db4"
LEVELS = 3
DIRECTIONS = ("horizontal", "vertical", "diagonal")
PROFILE_RINGS = 128
BAND_STEEPNESS = 8  # the order of a Butterworth edge; a sheer one would ring around every vessel


def fourier_image(pixels: Pixels) -> Pixels:
    """Each channel's log(1 + |FFT|), zero frequency in the centre, at the size of the input."""
    return _stretch([np.fft.fftshift(_log_spectrum(plane)) for plane in _planes(pixels)])


def radial_profile(pixels: Pixels) -> NDArray[np.float32]:
    """(rings,) mean log(1 + |FFT|) of the brightness, in even steps from zero to Nyquist."""
    spectrum = _log_spectrum(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32))
    rings = max(1, min(PROFILE_RINGS, min(spectrum.shape) // 2))
    ring = np.rint(_frequencies(*spectrum.shape) * (rings - 1)).astype(np.intp).ravel()
    totals, counts = np.bincount(ring, spectrum.ravel()), np.bincount(ring)
    return (totals[:rings] / counts[:rings]).astype(np.float32)


def band_pass(pixels: Pixels, low: float, high: float) -> Pixels:
    """What the frequencies from `low` to `high` (0 to 1 of Nyquist) hold, at the input's size.

    Without the lowest frequencies there is no brightness left, so the detail is shown amplified
    about mid-grey.
    """
    height, width = pixels.shape[:2]
    frequencies = _frequencies(height, width)[:, : width // 2 + 1]
    gain = np.ones_like(frequencies) if high >= 1 else _below(frequencies, high)
    if low > 0:
        gain = np.maximum(gain - _below(frequencies, low), 0)
    planes = [np.fft.irfft2(np.fft.rfft2(p) * gain, (height, width)) for p in _planes(pixels)]
    band = np.dstack(planes)
    if low > 0:
        band = 127.5 + band * (127.5 / max(4 * float(band.std()), 1))
    return np.rint(band.clip(0, 255)).astype(np.uint8)


def wavelet_bands(pixels: Pixels) -> dict[str, Pixels]:
    """The ten bands by name, coarsest first, each channel of each stretched to 0..255.

    A band of level n is 1/2ⁿ of the input's height and width, rounded up.
    """
    import pywt

    bands: dict[str, Pixels] = {}
    planes = _planes(pixels)
    for level in range(1, LEVELS + 1):
        planes, details = pywt.dwt2(planes, WAVELET, mode="periodization")
        names = [f"Level {level} {direction}" for direction in DIRECTIONS]
        bands = dict(zip(names, map(_stretch, np.abs(details)), strict=True)) | bands
    return {"Approximation": _stretch(list(planes))} | bands


def wavelet_image(pixels: Pixels) -> Pixels:
    """The ten bands tiled at the size of the input, the approximation at the top left."""
    mosaic, *details = wavelet_bands(pixels).values()
    for start in range(0, len(details), len(DIRECTIONS)):
        horizontal, vertical, diagonal = details[start : start + len(DIRECTIONS)]
        mosaic = mosaic[: diagonal.shape[0], : diagonal.shape[1]]  # odd sides were rounded up
        mosaic = np.vstack([np.hstack([mosaic, horizontal]), np.hstack([vertical, diagonal])])
    return np.ascontiguousarray(mosaic[: pixels.shape[0], : pixels.shape[1]])


def _planes(pixels: Pixels) -> NDArray[np.float32]:
    """(3, height, width) float32, 0..255."""
    return np.ascontiguousarray(pixels.transpose(2, 0, 1), np.float32)


def _log_spectrum(plane: Plane) -> Plane:
    transform = cv2.dft(plane, flags=cv2.DFT_COMPLEX_OUTPUT)
    return np.log1p(np.abs(transform.view(np.complex64)[..., 0]))


def _frequencies(height: int, width: int) -> Plane:
    """Each FFT cell's distance from zero frequency, where Nyquist is 1."""
    down, across = (np.fft.fftfreq(side, 0.5).astype(np.float32) for side in (height, width))
    return np.hypot(down[:, None], across)


def _below(frequencies: Plane, edge: float) -> Plane:
    return 1 / (1 + (frequencies / max(edge, 1e-3)) ** BAND_STEEPNESS)


def _stretch(planes: list[Plane]) -> Pixels:
    """Join three planes, each stretched to 0..255. One that holds only rounding stays black."""
    scaled = [(plane - plane.min()) * (255 / max(float(np.ptp(plane)), 1)) for plane in planes]
    return np.rint(np.dstack(scaled)).astype(np.uint8)
