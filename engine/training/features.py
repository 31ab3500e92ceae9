"""Backbones' features, kept by image content so that training again or resuming is quick."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine import __version__
from engine.imaging.reading import read_image
from engine.jobs import Job, each
from engine.models.branches import Branch
from engine.scoring.predictor import decoding_size, encode_frozen
from engine.scoring.runtime import Runtime
from engine.storage import digest, home, writing
from engine.training.examples import Example


class FeatureCache:
    def __init__(self, key: str, root: Path | None = None) -> None:
        name = hashlib.sha256(f"{key} {__version__}".encode()).hexdigest()[:16]
        self._folder = (root or home("cache", "features")) / name
        self._locks = [threading.Lock() for _ in range(64)]

    def get(self, image: Path, compute: Callable[[], NDArray]) -> NDArray[np.float32]:
        path = self._folder / f"{digest(image)[:32]}.npy"
        # A photo with several scans is asked for by several threads at once.
        with self._locks[hash(path) % len(self._locks)]:
            if path.exists():
                return np.load(path)
            features = compute()
            with writing(path) as scratch:
                np.save(scratch, features)
            return features


def frozen_features(
    examples: Sequence[Example], branches: Sequence[Branch], prefiltered: bool, runtime: Runtime
) -> Job[NDArray[np.float32]]:
    """(examples, the branches' widths together)."""
    size = decoding_size(branches)
    caches = [
        FeatureCache(f"{branch.frozen_key} {branch.preparation} {size} {prefiltered}")
        for branch in branches
    ]

    def encode(branch: Branch, cache: FeatureCache, path: Path | None) -> NDArray:
        if path is None:
            return np.zeros(branch.encoder.width, np.float32)

        def compute() -> NDArray:
            view = branch.preparation(read_image(path, size), prefiltered)
            return encode_frozen(branch, view, runtime).features

        return cache.get(path, compute)

    def join(example: Example) -> NDArray:
        parts = zip(branches, caches, strict=True)
        return np.concatenate([encode(b, cache, example.path(b.source)) for b, cache in parts])

    return np.stack((yield from each("Reading the images' features", join, examples)))
