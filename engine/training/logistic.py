"""The quick recipe: logistic regression on frozen features, written into the network's head."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from engine.jobs import Job, Progress
from engine.models.branches import branches
from engine.models.logistic_head import BIAS, WEIGHT, logits_of, standardised, standardising
from engine.models.settings import Settings
from engine.training.dataset import Dataset
from engine.training.examples import examples_of, targets_of
from engine.training.features import frozen_features
from engine.training.fitting import Fit, Run

STRENGTHS = (0.003, 0.01, 0.03, 0.1)  # scikit-learn's C; validation data chooses


def fit_logistic(dataset: Dataset, settings: Settings, run: Run) -> Job[Fit]:
    training, validation = (examples_of(dataset.part(name), settings) for name in ("train", "val"))
    examples, count = training + validation, len(training)
    features = yield from frozen_features(
        examples, branches(settings), dataset.prefiltered, run.runtime
    )
    yield Progress("Fitting the classifier")
    head, logits = logistic_head(features, targets_of(examples), count, dataset.multi_label)
    return Fit(encoder_weights(settings, len(dataset.labels)) | head, logits)


def logistic_head(
    features: NDArray, targets: NDArray, training: int, multi_label: bool
) -> tuple[dict[str, NDArray], NDArray]:
    """Fit on the first `training` rows. Returns a linear head's weights, and the rest's logits."""
    head = standardising(features[:training])
    standard = standardised(head, features)
    fitted_on = np.arange(len(features)) < training
    if multi_label:
        graded = ~np.isnan(targets.T)
        fits = [
            _best(standard[rows], truth[rows], fitted_on[rows])
            for truth, rows in zip(targets.T, graded, strict=True)
        ]
    else:
        fits = [_best(standard, targets.argmax(1), fitted_on)]
    weight = np.concatenate([each.coef_ for each in fits]).astype(np.float32)
    bias = np.concatenate([each.intercept_ for each in fits]).astype(np.float32)
    if len(bias) < targets.shape[1]:  # for two classes, scikit-learn keeps one line
        weight, bias = np.concatenate([-weight, weight]) / 2, np.concatenate([-bias, bias]) / 2
    head |= {WEIGHT: weight, BIAS: bias}
    return head, logits_of(head, features[training:])


def encoder_weights(settings: Settings, outputs: int) -> dict[str, NDArray]:
    """Frozen weights that came from a local file, which the model must carry with it."""
    if all(branch.borrows_weights for branch in branches(settings)):
        return {}
    from engine.models.building import new_network, own_weights

    weights = own_weights(new_network(settings, outputs), settings)
    return {name: value.numpy() for name, value in weights.items() if name.startswith("encoders.")}


def _best(features: NDArray, classes: NDArray, fitted_on: NDArray) -> LogisticRegression:
    fits = [
        LogisticRegression(C=strength, max_iter=500).fit(features[fitted_on], classes[fitted_on])
        for strength in STRENGTHS
    ]
    if fitted_on.all():
        return fits[1]
    held_out, truth = features[~fitted_on], classes[~fitted_on]
    return min(fits, key=lambda f: log_loss(truth, f.predict_proba(held_out), labels=f.classes_))
