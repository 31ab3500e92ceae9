"""A model's answers for a data set, with no image turned away."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.errors import DataError
from engine.imaging.cases import Kind
from engine.imaging.reading import read_image
from engine.jobs import Job, each
from engine.models.model import Model
from engine.scoring import routing
from engine.scoring.decision import is_uncertain
from engine.scoring.predictor import Predictor, decoding_size, fetch_backbones
from engine.scoring.runtime import Runtime
from engine.training.dataset import Dataset, Sample
from engine.training.examples import Example
from engine.training.features import FeatureCache, frozen_features
from engine.training.suiting import kind_of


@dataclass(frozen=True)
class Predictions:
    probabilities: NDArray[np.float64]  # (samples, the model's labels)
    features: NDArray[np.float32]  # (samples, width)
    uncertain: NDArray[np.bool_]  # (samples,)


def predict(
    model: Model, dataset: Dataset, device: str = "auto", cache: FeatureCache | None = None
) -> Job[Predictions]:
    """`cache` keeps the features of a tuned model that takes single images."""
    yield from fetch_backbones(model)
    runtime = Runtime(device)
    predictor, size = Predictor(model, runtime), decoding_size(model.branches)
    kind = yield from kind_of([sample.path for sample in dataset.samples], runtime)
    examples = [_example(sample, kind) for sample in dataset.samples]
    _check(model, dataset, kind, examples[0])

    def encode(example: Example) -> NDArray:
        paths = {source: example.path(source) for source in routing.sources(model)}
        images = {source: read_image(path, size) for source, path in paths.items() if path}
        return predictor.features(predictor.views(images, dataset.prefiltered))

    def recall(example: Example) -> NDArray:
        path = example.path(model.branches[0].source)
        return cache.get(path, lambda: encode(example)) if cache and path else encode(example)

    if all(branch.published for branch in model.branches):
        features = yield from frozen_features(
            examples, model.branches, dataset.prefiltered, runtime
        )
    else:
        features = np.stack((yield from each("Scoring", recall, examples)))
    probabilities = np.stack([predictor.probabilities(row) for row in features])
    uncertain = np.array([is_uncertain(model, row) for row in probabilities])
    return Predictions(probabilities, features, uncertain)


def _example(sample: Sample, kind: Kind) -> Example:
    if kind is Kind.OCT and not sample.paired_path:
        return Example(None, sample.path, sample.targets)
    return Example(sample.path, sample.paired_path, sample.targets)


def _check(model: Model, dataset: Dataset, kind: Kind, example: Example) -> None:
    given = {source for source in ("photo", "scan") if example.path(source)}
    other_photos = "photo" in given & routing.sources(model) and (
        (kind is Kind.FUNDUS) != (model.kind is Kind.FUNDUS)
    )
    if other_photos or not routing.has_enough(model, given):
        raise DataError(
            f"A typical image of {dataset.source} is {routing.DESCRIPTIONS[kind]}, and "
            f"{model.name} takes {routing.wanted(model)}. Choose other data or another model."
        )
