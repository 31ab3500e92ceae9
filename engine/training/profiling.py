"""Learning what a set of images looks like."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.imaging.reading import read_image
from engine.jobs import Job, each
from engine.models.profile import Profile
from engine.networks.weights import fetch
from engine.scoring.predictor import SMALLEST_DECODE
from engine.scoring.recognition import GLANCE, appearance
from engine.scoring.runtime import Runtime
from engine.training.features import FeatureCache

PER_CENTRE = 12  # images, so that no centre describes a single patient
MARGIN = 0.05  # of cosine similarity, for images from other hands and cameras


def appearances(paths: Sequence[Path], runtime: Runtime) -> Job[NDArray[np.float32]]:
    yield from fetch(GLANCE.encoder.backbone)
    cache = FeatureCache(f"appearance {GLANCE.frozen_key}")

    def look(path: Path) -> NDArray:
        return cache.get(path, lambda: appearance(read_image(path, SMALLEST_DECODE), runtime))

    return np.stack((yield from each("Learning what the images look like", look, paths)))


def fit_profile(looks: NDArray, most_centres: int = 24, margin: float = MARGIN) -> Profile:
    """The floor comes from images that the centres were not fitted on."""
    halves = looks[::2], looks[1::2]
    held_out = [
        Profile(_centres(fitted, most_centres), 0).similarity(other)
        for fitted, other in (halves, halves[::-1])
    ]
    floor = np.quantile(np.concatenate(held_out), 0.02) - margin
    return Profile(_centres(looks, most_centres), round(float(floor), 3))


def _centres(looks: NDArray, most: int) -> NDArray[np.float32]:
    from sklearn.cluster import KMeans

    count = max(1, min(most, len(np.unique(looks, axis=0)) // PER_CENTRE))
    clusters = KMeans(count, n_init=2, random_state=0).fit(looks)
    sizes = np.bincount(clusters.labels_, minlength=count)
    # A stray image in the training set must not become a kind of its own.
    centres = clusters.cluster_centers_[sizes >= min(4, sizes.max())]
    return (centres / np.linalg.norm(centres, axis=1, keepdims=True)).astype(np.float32)
