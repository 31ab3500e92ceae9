"""A model's answers beside the truth, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Answers:
    labels: tuple[str, ...]
    multi_label: bool
    truth: NDArray  # (cases, labels): 1 present, 0 absent, NaN not graded
    probabilities: NDArray  # (cases, labels), 0 to 1
    calls: NDArray  # (cases, labels) bool: what the model names
    uncertain: NDArray  # (cases,) bool
    groups: NDArray  # (cases,) int: cases that share a number are one patient, or copies

    @property
    def graded(self) -> NDArray:
        return ~np.isnan(self.truth)

    @property
    def correct(self) -> NDArray:
        """(cases,) bool: every graded label is called rightly."""
        return ((self.calls == self.truth) | ~self.graded).all(axis=1)

    @property
    def squared_error(self) -> NDArray:
        """(cases,) the Brier score, 0 to 1, over the graded labels."""
        return np.nanmean((self.probabilities - self.truth) ** 2, axis=1)
