import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from engine.training.evaluation.answers import Answers
from engine.training.evaluation.intervals import proportion, resample
from engine.training.evaluation.metrics import confusions, measure
from engine.training.evaluation.significance import mcnemar, paired_t_test


def findings(truth, probabilities, uncertain=None):
    truth, probabilities = np.array(truth, float), np.array(probabilities)
    doubt = np.array(uncertain or [False] * len(truth))
    labels = tuple("ab"[: truth.shape[1]])
    cases = np.arange(len(truth))
    return Answers(labels, True, truth, probabilities, probabilities >= 0.5, doubt, cases)


def test_class_figures_agree_with_scikit_learn(classified):
    truth, calls = classified.truth.argmax(1), classified.calls.argmax(1)
    result = measure(classified)
    precision, recall, f1, _ = reference.precision_recall_fscore_support(truth, calls)
    for column, each in enumerate(result.per_label.values()):
        ours = each.precision.value, each.sensitivity.value, each.f1.value, each.specificity.value
        cleared = reference.recall_score(truth != column, calls != column)
        assert ours == pytest.approx((precision[column], recall[column], f1[column], cleared))
    assert result.accuracy.value == reference.accuracy_score(truth, calls)
    macro = reference.roc_auc_score(truth, classified.probabilities, multi_class="ovr")
    assert result.macro_auroc.low < result.macro_auroc.value == pytest.approx(macro)
    (matrix,) = confusions(classified)
    assert matrix.counts == reference.confusion_matrix(truth, calls).tolist()
    assert all((truth[case], calls[case]) == (0, 2) for case in matrix.cells[0][2])


def test_the_auroc_interval_is_a_plain_bootstrap_even_with_ties():
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 2, 50)
    scores = (0.3 * truth + 0.7 * rng.random(50)).round(1)
    signs = np.sign(scores[truth == 1, None] - scores[truth == 0]) / 2 + 0.5
    slow = [
        np.average(signs, weights=np.outer(draw[truth == 1], draw[truth == 0]))
        for draw in resample(np.arange(50))
    ]
    auroc = measure(findings(truth[:, None], scores[:, None])).per_label["a"].auroc
    assert (auroc.low, auroc.high) == pytest.approx(np.percentile(slow, [2.5, 97.5]), abs=1e-5)


def test_the_interval_is_wilsons_and_copies_do_not_narrow_it():
    hits = np.arange(40) < 31
    wilson = stats.binomtest(31, 40).proportion_ci(method="wilson")
    for copies in (1, 5):
        estimate = proportion(hits.repeat(copies), np.arange(40).repeat(copies))
        assert (estimate.low, estimate.high) == pytest.approx(wilson)


def test_a_perfect_score_on_few_cases_has_a_wide_interval():
    result = measure(findings([[1], [1], [0], [0]], [[0.9], [0.8], [0.2], [0.1]]))
    for estimate in (result.accuracy, result.macro_auroc, result.per_label["a"].auroc):
        assert estimate.value == 1 and estimate.low < 0.6


def test_ungraded_cells_count_for_nothing():
    answers = findings(
        [[1, np.nan], [0, np.nan], [0, 0]],
        [[0.9, 0.9], [0.7, 0.9], [0.1, 0.1]],
        [False, True, False],
    )
    result = measure(answers)
    assert (result.accuracy.value, result.accuracy_when_sure.value) == (pytest.approx(2 / 3), 1)
    assert result.per_label["b"].specificity.value == 1
    assert result.per_label["b"].sensitivity is result.per_label["b"].auroc is None
    assert result.calibration_error == pytest.approx((0.1 + 0.7 + 0.1 + 0.1) / 4)
    assert confusions(answers)[1].counts == [[1, 0], [0, 0]]


def test_mcnemar_counts_each_patient_once():
    first = np.array([True] * 9 + [False] + [True] * 20)
    second = np.array([False] * 9 + [True] + [True] * 20)
    assert mcnemar(first, second, np.arange(30)) == pytest.approx(2 * (1 + 10) / 2**10)
    assert mcnemar(first, second, np.arange(30) // 9) == 1
    assert mcnemar(first, first, np.arange(30)) == 1


def test_paired_t_test():
    # Student's sleep data, for which p is 0.002833.
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    assert paired_t_test(first, second) == pytest.approx(0.002833, abs=1e-6)
    assert paired_t_test(first, first) == 1
    assert paired_t_test([1, 2], [2, 3]) == 0.5
