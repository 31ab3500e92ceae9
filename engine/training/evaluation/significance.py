"""Whether two models differ by more than chance. Each test gives a two-sided p-value."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats


def mcnemar(first_right: NDArray, second_right: NDArray, groups: NDArray) -> float:
    """The exact test. A group has one vote, for the model that gets more of its cases right."""
    lead = np.bincount(groups, first_right.astype(int) - second_right)
    votes = int(np.count_nonzero(lead))
    return float(stats.binomtest(int((lead > 0).sum()), votes).pvalue) if votes else 1.0


def paired_t_test(first: ArrayLike, second: ArrayLike) -> float:
    """On one figure measured for both models in the same folds, runs or patients."""
    differences = np.subtract(first, second, dtype=float)
    if len(differences) < 2 or not differences.any():
        return 1.0
    if np.ptp(differences) < 1e-12:  # no variance to divide by: only the signs are evidence
        return float(stats.binomtest(0, len(differences)).pvalue)
    return float(stats.ttest_rel(first, second).pvalue)
