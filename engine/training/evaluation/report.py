"""An evaluation, with its figures in words and for a model's card."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from numpy.typing import NDArray

from engine.models.card import Figure
from engine.models.vocabulary import plain
from engine.training.audit.sizes import ENOUGH
from engine.training.dataset import Sample
from engine.training.evaluation.answers import Answers
from engine.training.evaluation.intervals import Estimate
from engine.training.evaluation.metrics import Confusion, Metrics

ENOUGH_CASES = 100  # patients, or distinct images

# Each field of LabelMetrics that is a figure, with its title and its meaning.
LABEL_MEASURES = {
    "sensitivity": ("Sensitivity", "Of the cases that have it, the share that the model finds."),
    "specificity": ("Specificity", "Of the cases that do not have it, the share that it clears."),
    "precision": ("Precision", "When the model names it, how often that is right in this data."),
    "f1": ("F1", "Sensitivity and precision in one figure, which is low if either is."),
    "auroc": ("AUROC", "How often a case with it scores above one without; 50% is chance."),
}


@dataclass(frozen=True)
class Headline:
    measure: str
    estimate: Estimate
    meaning: str


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: str
    samples: tuple[Sample, ...]  # in the order of the arrays, and of a confusion's indices
    answers: Answers
    features: NDArray  # (cases, width)
    metrics: Metrics
    confusions: tuple[Confusion, ...]
    notes: tuple[str, ...]  # what was left out, and what may flatter the figures

    @property
    def warnings(self) -> tuple[str, ...]:
        """Empty unless the test set is too small to trust."""
        warnings = []
        if (count := self.metrics.independent) < ENOUGH_CASES:
            warnings.append(
                f"The test set is too small to trust: it has {count} patients or distinct images, "
                f"and needs about {ENOUGH_CASES}. Go by the intervals, not by the figures."
            )
        per_label = self.metrics.per_label.items()
        if scarce := [plain(name) for name, m in per_label if m.independent < ENOUGH]:
            warnings.append(
                f"Too few cases to judge {', '.join(scarce)}: that takes at least "
                f"{ENOUGH} patients or distinct images with each, and as many without."
            )
        return tuple(warnings)

    def headlines(self) -> Iterator[Headline]:
        right = "every graded finding" if self.answers.multi_label else "the class"
        for measure, estimate, meaning in (
            ("Accuracy", self.metrics.accuracy, f"The share of cases with {right} called rightly."),
            (
                "Accuracy when sure",
                self.metrics.accuracy_when_sure,
                "The same, without the calls that the model marks as uncertain.",
            ),
            ("Uncertain", self.metrics.uncertain, "The share of cases that it marks for a person."),
            (
                "Macro AUROC",
                self.metrics.macro_auroc,
                "How often a case with a label scores above one without, averaged over the labels.",
            ),
            (
                "Macro F1",
                self.metrics.macro_f1,
                "Sensitivity and precision in one figure; rare labels count as much as any.",
            ),
        ):
            if estimate:
                yield Headline(measure, estimate, meaning)

    @property
    def calibration_sentence(self) -> str:
        return (
            f"Its probabilities are off by {100 * self.metrics.calibration_error:.1f} points on "
            "average (expected calibration error)."
        )

    def card_figures(self, data: str) -> tuple[Figure, ...]:
        """`data` says what was measured on. It goes into the model file, so give no path."""
        estimates = {headline.measure: headline.estimate for headline in self.headlines()}
        for label, metrics in self.metrics.per_label.items():
            for field in ("sensitivity", "specificity", "auroc"):
                if estimate := getattr(metrics, field):
                    estimates[f"{plain(label)}: {LABEL_MEASURES[field][0]}"] = estimate
        return tuple(Figure(name, data, e.value, e.low, e.high) for name, e in estimates.items())

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "labels": self.answers.labels,
            **asdict(self.metrics),
            "confusions": [
                {"title": each.title, "classes": each.classes, "counts": each.counts}
                for each in self.confusions
            ],
            "warnings": self.warnings,
            "notes": self.notes,
        }


def in_words(estimate: Estimate | None) -> str:
    """Such as "91.3% (85.0–95.1)"."""
    if not estimate:
        return "–"
    return f"{estimate.value:.1%} ({100 * estimate.low:.1f}–{100 * estimate.high:.1f})"
