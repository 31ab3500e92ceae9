import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

from engine.training.calibrating import choose_threshold, fit_calibration
from engine.training.stacking import out_of_fold


def test_platt_scaling_recovers_the_true_probabilities():
    random = np.random.default_rng(0)
    true = random.normal(-1, 2, (5000, 2))
    targets = (random.random(true.shape) < expit(true)).astype(float)
    targets[::3, 1] = np.nan
    distorted = 3 * true + 4
    assert (
        abs(fit_calibration(distorted, targets, True)(distorted, True) - expit(true)).max() < 0.04
    )


def test_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    true = random.normal(0, 2, (3000, 3))
    targets = random.multinomial(1, softmax(true, 1))
    assert fit_calibration(4 * true, targets, False).scale[0] == pytest.approx(0.25, rel=0.1)


def test_a_few_perfect_validation_cases_do_not_make_a_model_certain():
    targets = np.eye(2)[[0, 1] * 3]
    assert fit_calibration(10 * targets, targets, False)(10 * targets, False).max() < 0.95


@pytest.mark.parametrize(
    ("apart", "sensitivity", "specificity"), [(3.5, 0.9, 0.98), (1, 0.39, 0.9)]
)
def test_a_threshold_seeks_sensitivity_as_far_as_specificity_allows(
    apart, sensitivity, specificity
):
    truth = np.arange(20_000) % 2
    chances = expit(np.random.default_rng(0).normal(apart * truth - 4))
    called = chances >= choose_threshold(chances, truth)
    assert called[truth == 1].mean() == pytest.approx(sensitivity, abs=0.02)
    assert 1 - called[truth == 0].mean() == pytest.approx(specificity, abs=0.02)


def test_stacked_opinions_are_out_of_fold():
    random = np.random.default_rng(0)
    noise, classes = random.normal(size=(120, 20)), random.integers(2, size=120)
    forest = RandomForestClassifier(20, random_state=0).fit(noise, classes)
    opinions = out_of_fold(forest, noise, classes, list(KFold(5).split(noise)))
    assert forest.score(noise, classes) > 0.95
    assert (opinions.argmax(1) == classes).mean() < 0.65
