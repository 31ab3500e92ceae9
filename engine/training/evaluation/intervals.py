"""95% intervals that count a patient's images, and copies of an image, as one witness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Z = 1.959964
_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(hits: NDArray, groups: NDArray) -> Estimate | None:
    """Wilson's interval, on as many independent cases as the groups are worth."""
    if not len(hits):
        return None
    share, independent = float(hits.mean()), len(np.unique(groups))
    variance = (np.bincount(groups, hits - share) ** 2).sum() / len(hits) ** 2
    worth = share * (1 - share) / variance if variance > 1e-12 else independent
    return _wilson(share, min(worth, len(hits)))


def resample(groups: NDArray) -> NDArray:
    """(resamples, cases) float32: how often each case is drawn when whole groups are."""
    names, member_of = np.unique(groups, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), chances, _RESAMPLES)
    return draws.astype(np.float32)[:, member_of]


def spread(value: float, resampled: NDArray, independent: int) -> Estimate:
    """The middle 95% of the resampled values.

    A perfect score resamples to itself however few the cases, so there Wilson's interval stands in.
    """
    if value in (0, 1) or np.isnan(resampled).all():
        return _wilson(value, independent)
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(value, min(float(low), value), max(float(high), value))


def _wilson(share: float, count: float) -> Estimate:
    pull = _Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = float(np.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull))
    low, high = min(share, centre - reach), max(share, centre + reach)
    return Estimate(share, max(0.0, float(low)), min(1.0, float(high)))
