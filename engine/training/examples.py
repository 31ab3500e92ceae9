"""Which images a network is shown, in which order, and how each is changed on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.imaging.augmentation import augment
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_image
from engine.models.branches import Branch, branches
from engine.models.settings import Settings
from engine.scoring.predictor import decoding_size
from engine.training.dataset import Dataset

LEAST_ERROR = 0.01  # so that an example which has been learned is still drawn now and then


@dataclass(frozen=True, slots=True)
class Example:
    photo: Path | None
    scan: Path | None
    targets: tuple[float, ...]

    def path(self, source: str) -> Path | None:
        return self.scan if source == "scan" else self.photo


@dataclass(frozen=True)
class Batch:
    rows: NDArray[np.int64]  # which of the feed's examples
    images: list[NDArray[np.uint8]]  # per branch, (examples, size, size, 3) RGB
    present: NDArray[np.bool_]  # (examples, branches)
    targets: NDArray[np.float32]  # (examples, labels); NaN is not graded


def examples_of(dataset: Dataset, settings: Settings, loose: bool = False) -> list[Example]:
    """Lone images count where the network can take one alone, or where they will be paired."""
    sources = {branch.source for branch in branches(settings)}
    found = [
        Example(s.path, s.paired_path, s.targets)
        if dataset.paired or sources != {"scan"}
        else Example(None, s.path, s.targets)
        for s in dataset.samples
    ]
    if sources == {"scan"} or (settings.paired and (settings.drop_photo or loose)):
        found += [Example(None, s.path, s.targets) for s in dataset.lone_scans]
    if sources == {"photo"} or (settings.paired and settings.drop_scan):
        found += [Example(s.path, None, s.targets) for s in dataset.lone_photos]
    return found


def targets_of(examples: Sequence[Example]) -> NDArray[np.float32]:
    return np.array([example.targets for example in examples], np.float32)


class Feed:
    """Batches of one split. Each depends only on the seed and its place, so resuming is exact."""

    def __init__(self, dataset: Dataset, settings: Settings, training: bool) -> None:
        self.settings, self.training = settings, training
        self.branches = branches(settings)
        self.prefiltered = dataset.prefiltered
        loose = training and settings.paired and settings.loose_pairs
        self.examples = examples_of(dataset, settings, loose)
        self.targets = targets_of(self.examples)
        self.counts = (self.targets == 1).sum(0)
        self._partners: dict[tuple[float, ...], list[Path]] = {}
        for sample in (*dataset.samples, *dataset.lone_photos) if loose else ():
            self._partners.setdefault(sample.targets, []).append(sample.path)

    def __len__(self) -> int:
        """Batches per epoch."""
        drawn = (self.training and self.settings.epoch_size) or len(self.examples)
        return -(-drawn // self.settings.batch_size)

    def order(
        self, epoch: int, errors: Mapping[int, float] | None = None
    ) -> list[NDArray[np.int64]]:
        """The examples of each batch. Training batches are all full.

        `errors` is how far the network last missed each example, from 0 to 1. Unseen ones count 1.
        """
        size, count = self.settings.batch_size, len(self.examples)
        if not self.training:
            return np.split(np.arange(count), range(size, count, size))
        random = np.random.default_rng([self.settings.seed, epoch])
        missed = np.array([(errors or {}).get(row, 1) for row in range(count)])
        weights = self._weights() * missed.clip(LEAST_ERROR) ** self.settings.hard_examples
        # Evenly spaced draws repeat an example only as often as its weight demands.
        shuffled = random.permutation(count)
        edges = np.cumsum(weights[shuffled])
        drawn = len(self) * size
        draws = (np.arange(drawn) + random.random()) / drawn * edges[-1]
        return np.split(random.permutation(shuffled[np.searchsorted(edges, draws)]), len(self))

    def batch(self, rows: NDArray[np.int64], seed: Sequence[int] = ()) -> Batch:
        random = np.random.default_rng([self.settings.seed, *seed])
        examples = [self.examples[row] for row in rows]
        if self.training and self.settings.paired:
            examples = [self._repaired(example, random) for example in examples]
        rare = ((self.targets[rows] == 1) & (self.counts < self.settings.rare_below)).any(1)
        views = [self._views(*each, random) for each in zip(examples, rare, strict=True)]
        present = [[bool(each.path(b.source)) for b in self.branches] for each in examples]
        images = [np.stack(column) for column in zip(*views, strict=True)]
        batch = Batch(rows, images, np.array(present), self.targets[rows])
        if self.training and self.settings.mixup:
            return self._mixed(batch, rare | (not self.settings.rare_below), random)
        return batch

    def prevalence(self) -> list[float]:
        """Each label's share of the examples that are drawn."""
        weights = self._weights()
        return (weights @ (self.targets == 1) / (weights @ ~np.isnan(self.targets))).tolist()

    def _weights(self) -> NDArray[np.float64]:
        """An example counts as its rarest label, and one with no finding as one of its own."""
        positive = self.targets == 1
        rarest = np.where(positive, self.counts, np.inf).min(1)
        rarest[~positive.any(1)] = (~positive.any(1)).sum()
        return rarest**-self.settings.oversample

    def _repaired(self, example: Example, random: np.random.Generator) -> Example:
        partners = self._partners.get(example.targets)
        if partners and not example.photo:
            example = replace(example, photo=partners[random.integers(len(partners))])
        chance = random.random() if example.photo and example.scan else 1
        if chance < self.settings.drop_photo:
            return replace(example, photo=None)
        if chance < self.settings.drop_photo + self.settings.drop_scan:
            return replace(example, scan=None)
        return example

    def _views(self, example: Example, rare: bool, random: np.random.Generator) -> list[Pixels]:
        """A frequency stream sees the very image that the photo stream sees."""
        squares: dict[tuple[str, int], Pixels] = {}
        views = []
        for branch in self.branches:
            preparation, path = branch.preparation, example.path(branch.source)
            if path is None:
                views.append(np.zeros((preparation.size, preparation.size, 3), np.uint8))
                continue
            key = branch.source, preparation.size
            if key not in squares:
                square = preparation.square(read_image(path, decoding_size(self.branches)))
                squares[key] = self._augmented(square, branch, rare, random)
            views.append(preparation.finish(squares[key], self.prefiltered))
        return views

    def _augmented(
        self, square: Pixels, branch: Branch, rare: bool, random: np.random.Generator
    ) -> Pixels:
        if not self.training:
            return square
        scan = branch.source == "scan"
        style = self.settings.scan_augmentation if scan else self.settings.augmentation
        if rare and style == "noisy":
            style = "noisy-rare"
        return augment(square, style, random, keep_black=branch.preparation.crop_field)

    def _mixed(self, batch: Batch, chosen: NDArray[np.bool_], random: np.random.Generator) -> Batch:
        alpha, count = self.settings.mixup, len(chosen)
        other = random.permutation(count)
        chosen = chosen & (batch.present == batch.present[other]).all(1)
        other = np.where(chosen, other, np.arange(count))
        share = random.beta(alpha, alpha, count).astype(np.float32)
        share = np.maximum(share, 1 - share)

        def mix(values: NDArray) -> NDArray:
            weight = share.reshape(-1, *[1] * (values.ndim - 1))
            return weight * values + (1 - weight) * values[other]

        images = [mix(each).round().astype(np.uint8) for each in batch.images]
        return replace(batch, images=images, targets=mix(batch.targets))
