import numpy as np
import pytest
from scipy.special import softmax

from engine.training.evaluation.answers import Answers


@pytest.fixture
def classified():
    """Ninety cases of three classes, mostly called rightly."""
    rng, classes = np.random.default_rng(0), np.eye(3)
    truth = classes[rng.integers(0, 3, 90)]
    probabilities = softmax(1.5 * truth + rng.normal(size=truth.shape), axis=1)
    calls, unsure = classes[probabilities.argmax(1)] == 1, probabilities.max(1) < 0.5
    return Answers(
        ("normal", "dme", "$x^$"), False, truth, probabilities, calls, unsure, np.arange(90)
    )
