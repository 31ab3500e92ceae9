"""Two models on the same cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.training.evaluation.report import Evaluation
from engine.training.evaluation.significance import mcnemar, paired_t_test

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Comparison:
    first: Evaluation
    second: Evaluation

    @property
    def only_right(self) -> tuple[int, int]:
        """How many cases only the first model gets right, and how many only the second."""
        first, second = self.first.answers.correct, self.second.answers.correct
        return int((first & ~second).sum()), int((second & ~first).sum())

    @property
    def mcnemar_p(self) -> float:
        first, second = self.first.answers, self.second.answers
        return mcnemar(first.correct, second.correct, first.groups)

    @property
    def t_test_p(self) -> float:
        """On each patient's squared error, which sees differences that leave the calls alone."""
        groups = self.first.answers.groups
        errors = (each.answers.squared_error for each in (self.first, self.second))
        return paired_t_test(*(np.bincount(groups, e) / np.bincount(groups) for e in errors))

    @property
    def verdict(self) -> str:
        ahead, behind = self.only_right
        meaning = "more than chance" if self.mcnemar_p < SIGNIFICANT else "within chance"
        return (
            f"Of {len(self.first.samples):,} cases, only {self.first.model} is right on {ahead:,} "
            f"and only {self.second.model} on {behind:,}. The difference is {meaning} "
            f"(McNemar's test, p = {self.mcnemar_p:.2g})."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "first": self.first.to_json(),
            "second": self.second.to_json(),
            "only_right": self.only_right,
            "mcnemar_p": self.mcnemar_p,
            "t_test_p": self.t_test_p,
            "verdict": self.verdict,
        }
