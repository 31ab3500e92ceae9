"""Figures from arrays. A figure that the cases cannot give is None."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from engine.training.evaluation.answers import Answers
from engine.training.evaluation.intervals import Estimate, proportion, resample, spread

_BINS = 10


@dataclass(frozen=True)
class LabelMetrics:
    present: int  # cases graded as having the label
    absent: int
    independent: int  # patients, or distinct images, on the scarcer of those two sides
    sensitivity: Estimate | None
    specificity: Estimate | None
    precision: Estimate | None
    f1: Estimate | None
    auroc: Estimate | None


@dataclass(frozen=True)
class Metrics:
    cases: int
    independent: int  # patients, or distinct images
    accuracy: Estimate | None
    accuracy_when_sure: Estimate | None  # without the calls marked uncertain
    uncertain: Estimate | None
    macro_auroc: Estimate | None
    macro_f1: Estimate | None
    calibration_error: float
    per_label: dict[str, LabelMetrics]


@dataclass(frozen=True)
class Confusion:
    title: str  # the finding; empty for the one matrix of a model with classes
    classes: tuple[str, ...]
    cells: tuple[tuple[tuple[int, ...], ...], ...]  # [truth][call] gives the cases' indices

    @property
    def counts(self) -> list[list[int]]:
        return [[len(cell) for cell in row] for row in self.cells]


def measure(answers: Answers) -> Metrics:
    draws = resample(answers.groups)
    per_label, f1s, aurocs = {}, [], []
    for column, label in enumerate(answers.labels):
        graded = answers.graded[:, column]
        has, called = answers.truth[graded, column] == 1, answers.calls[graded, column]
        scores, groups = answers.probabilities[graded, column], answers.groups[graded]
        independent = min(len(np.unique(groups[side])) for side in (has, ~has))
        f1 = auroc = None
        if independent:
            f1s.append((float(f1_score(has, called)), _f1(has, called, draws[:, graded])))
            aurocs.append(
                (float(roc_auc_score(has, scores)), _auroc(has, scores, draws[:, graded]))
            )
            f1, auroc = spread(*f1s[-1], independent), spread(*aurocs[-1], independent)
        per_label[label] = LabelMetrics(
            present=int(has.sum()),
            absent=int((~has).sum()),
            independent=independent,
            sensitivity=proportion(called[has], groups[has]),
            specificity=proportion(~called[~has], groups[~has]),
            precision=proportion(has[called], groups[called]),
            f1=f1,
            auroc=auroc,
        )
    sure, independent = ~answers.uncertain, len(np.unique(answers.groups))
    stated, observed, counts = calibration_curve(answers)
    return Metrics(
        cases=len(answers.truth),
        independent=independent,
        accuracy=proportion(answers.correct, answers.groups),
        accuracy_when_sure=proportion(answers.correct[sure], answers.groups[sure]),
        uncertain=proportion(answers.uncertain, answers.groups),
        macro_auroc=_macro(aurocs, independent),
        macro_f1=_macro(f1s, independent),
        calibration_error=float(np.average(np.abs(stated - observed), weights=counts)),
        per_label=per_label,
    )


def calibration_curve(answers: Answers) -> tuple[NDArray, NDArray, NDArray]:
    """For each tenth of probability in use: the mean stated, the share that was true, the count.

    It is over the class that was named or, with findings, over every graded finding.
    """
    judged = answers.graded if answers.multi_label else answers.calls
    stated, true = answers.probabilities[judged], answers.truth[judged]
    _, bins, counts = np.unique(
        np.minimum(stated * _BINS // 1, _BINS - 1), return_inverse=True, return_counts=True
    )
    return np.bincount(bins, stated) / counts, np.bincount(bins, true) / counts, counts


def confusions(answers: Answers) -> tuple[Confusion, ...]:
    """One matrix over the classes, or a two-by-two for each finding."""
    if not answers.multi_label:
        cells = _cells(answers.truth.argmax(1), answers.calls.argmax(1), len(answers.labels))
        return (Confusion("", answers.labels, cells),)
    return tuple(
        Confusion(label, ("absent", "present"), _cells(truth, calls, 2))
        for label, truth, calls in zip(
            answers.labels, answers.truth.T, answers.calls.T, strict=True
        )
    )


def _cells(truth: NDArray, calls: NDArray, size: int) -> tuple[tuple[tuple[int, ...], ...], ...]:
    return tuple(
        tuple(tuple(np.flatnonzero((truth == t) & (calls == c)).tolist()) for c in range(size))
        for t in range(size)
    )


def _macro(figures: list[tuple[float, NDArray]], independent: int) -> Estimate | None:
    if not figures:
        return None
    values, resampled = zip(*figures, strict=True)
    return spread(float(np.mean(values)), np.mean(resampled, axis=0), independent)


# scikit-learn gives each figure. These two give it for a thousand resamples at once.
@np.errstate(invalid="ignore")
def _f1(has: NDArray, called: NDArray, draws: NDArray) -> NDArray:
    return 2 * (draws @ (has & called)) / (draws @ has + draws @ called)


@np.errstate(invalid="ignore")
def _auroc(has: NDArray, scores: NDArray, draws: NDArray) -> NDArray:
    order = np.flatnonzero(~has)[np.argsort(scores[~has])]
    absent_below = np.pad(draws[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    beaten = absent_below[:, np.searchsorted(scores[order], scores[has], "left")]
    beaten_or_tied = absent_below[:, np.searchsorted(scores[order], scores[has], "right")]
    wins = (draws[:, has] * (beaten + beaten_or_tied) / 2).sum(axis=1)
    return wins / ((draws @ has) * absent_below[:, -1])
