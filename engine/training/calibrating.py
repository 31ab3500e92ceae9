"""Calibration and screening thresholds, from validation data alone."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from engine.models.calibration import Calibration

SENSITIVITY = 0.9  # what a threshold aims for...
SPECIFICITY = 0.9  # ...as far as it can without falling below this


def fit_calibration(logits: NDArray, targets: NDArray, multi_label: bool) -> Calibration:
    """Platt's line for each finding, or one temperature for all classes."""
    count = logits.shape[1]
    if multi_label:
        lines = [_platt(*column) for column in zip(logits.T, targets.T, strict=True)]
        return Calibration(tuple(line[0] for line in lines), tuple(line[1] for line in lines))
    # Softened targets keep a small, perfectly classified set from making the model certain.
    soft = (targets * len(targets) + 1 / count) / (len(targets) + 1)

    def loss(log_scale: NDArray) -> float:
        scores = logits.astype(float) * np.exp(log_scale[0])
        return -(soft * (scores - np.logaddexp.reduce(scores, 1, keepdims=True))).sum()

    scale = float(np.exp(minimize(loss, [0.0], bounds=[(-3, 3)]).x[0]))
    return Calibration((scale,) * count, (0.0,) * count)


def choose_threshold(probabilities: NDArray, truth: NDArray) -> float:
    """Never over one half: a finding that is more likely than not is always reported."""
    present, absent = probabilities[truth == 1], probabilities[truth == 0]
    if not len(present) or not len(absent):
        return 0.5
    sensitive = np.quantile(present, 1 - SENSITIVITY)
    return round(float(np.clip(max(sensitive, np.quantile(absent, SPECIFICITY)), 0.01, 0.5)), 3)


def _platt(logits: NDArray, truth: NDArray) -> tuple[float, float]:
    graded = ~np.isnan(truth)
    logits, truth = logits[graded].astype(float), truth[graded]
    positives, negatives = truth.sum(), (1 - truth).sum()
    if not positives or not negatives:
        return 1.0, 0.0
    soft = np.where(truth == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    def loss(line: NDArray) -> float:
        scores = line[0] * logits + line[1]
        return (np.logaddexp(0, scores) - soft * scores).sum()

    scale, offset = minimize(loss, [1.0, 0.0], bounds=[(0.05, 20), (None, None)]).x
    return float(scale), float(offset)
