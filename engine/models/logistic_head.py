"""A logistic regression in a linear head's weights. Applying it needs no torch."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

EPSILON = 1e-5  # what the head's batch norm adds to each variance
MEAN, VARIANCE = "head.classifier.0.running_mean", "head.classifier.0.running_var"
WEIGHT, BIAS = "head.classifier.2.weight", "head.classifier.2.bias"


def standardising(features: NDArray) -> dict[str, NDArray]:
    count = {"head.classifier.0.num_batches_tracked": np.array(1)}
    return {MEAN: features.mean(0), VARIANCE: features.var(0)} | count


def standardised(head: Mapping[str, NDArray], features: NDArray) -> NDArray:
    return (features - head[MEAN]) / np.sqrt(head[VARIANCE] + EPSILON)


def logits_of(head: Mapping[str, NDArray], features: NDArray) -> NDArray:
    """(..., width) features to (..., labels)."""
    return standardised(head, features) @ head[WEIGHT].T + head[BIAS]
