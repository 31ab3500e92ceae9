"""Measure models on cases that they have not seen."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.errors import DataError
from engine.jobs import Job
from engine.models.model import Model
from engine.training.dataset import Dataset
from engine.training.evaluation.answers import Answers
from engine.training.evaluation.comparison import Comparison
from engine.training.evaluation.held_out import held_out
from engine.training.evaluation.matching import Outputs, in_terms_of
from engine.training.evaluation.metrics import confusions, measure
from engine.training.evaluation.report import Evaluation
from engine.training.predictions import predict

__all__ = ["Comparison", "Evaluation", "compare", "evaluate"]


def evaluate(
    model: Model,
    dataset: Dataset,
    split: str = "test",
    device: str = "auto",
    output_names: Mapping[str, str] | None = None,
) -> Job[Evaluation]:
    """`output_names` renames the model's labels, merging those that are given the same name."""
    outputs = _outputs(model).renamed(output_names or {})
    (evaluation,) = yield from _evaluate([model], [outputs], dataset, split, device)
    return evaluation


def compare(
    first: Model, second: Model, dataset: Dataset, split: str = "test", device: str = "auto"
) -> Job[Comparison]:
    """On the labels that both know, and the cases that neither was trained on."""
    outputs = [_outputs(first), _outputs(second)]
    return Comparison(*(yield from _evaluate([first, second], outputs, dataset, split, device)))


def _outputs(model: Model) -> Outputs:
    findings = model.labels if model.multi_label else ()
    return Outputs(model.labels, tuple(model.thresholds[label] for label in findings))


def _evaluate(
    models: Sequence[Model], outputs: Sequence[Outputs], dataset: Dataset, split: str, device: str
) -> Job[list[Evaluation]]:
    if not dataset.labels:
        raise DataError(f"{dataset.source} has no labels. Give class folders, or a label column.")
    in_terms_of(outputs, dataset)  # labels that cannot match are refused before the audit's work
    cases = in_terms_of(outputs, (yield from held_out(models, dataset, split)))
    groups = np.unique([sample.group for sample in cases.samples], return_inverse=True)[1]
    evaluations = []
    for model, output in zip(models, outputs, strict=True):
        predictions = yield from predict(model, cases, device)
        answers = Answers(
            cases.labels,
            cases.multi_label,
            cases.targets(),
            *output.read(predictions.probabilities, cases.labels),
            np.asarray(predictions.uncertain, bool),
            groups,
        )
        evaluations.append(
            Evaluation(
                model.name,
                cases.samples,
                answers,
                predictions.features,
                measure(answers),
                confusions(answers),
                cases.notes,
            )
        )
    return evaluations
