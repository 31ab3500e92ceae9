"""From a network's logits to probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Calibration:
    """A straight line for each label's logit, fitted on validation data."""

    scale: tuple[float, ...]
    offset: tuple[float, ...]

    def __call__(self, logits: NDArray, multi_label: bool) -> NDArray[np.float64]:
        """(..., labels) logits to probabilities: each on its own, or summing to one."""
        scores = logits.astype(np.float64) * self.scale + self.offset
        if multi_label:
            return np.exp(-np.logaddexp(0, -scores))
        return np.exp(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
