"""`eyedx evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli import data as options
from engine.cli.progress import run

if TYPE_CHECKING:
    from engine.training.evaluation import Evaluation

ModelName = Annotated[str, typer.Argument(help="An installed model's name, or a model file.")]
Split = Annotated[str, typer.Option(help="train, val, test or all.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]


def evaluate(
    model: ModelName,
    data: options.Data,
    split: Split = "test",
    as_json: options.AsJson = False,
    plots: Annotated[Path | None, typer.Option(help="A folder to draw the plots in.")] = None,
    rename_output: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Rename or merge the model's labels, to match."),
    ] = None,
    device: Device = "auto",
    column: options.Column = None,
    rename: options.Rename = None,
    leave_out: options.LeaveOut = None,
    all_findings: options.AllFindings = False,
) -> None:
    """Measure a model on labelled images that it was not trained on."""
    from engine.models.library import Library

    chosen = Library().get(model)
    dataset = options.open_data([data], column, rename, leave_out, all_findings)
    names = dict(options.assignments("--rename-output", rename_output))

    from engine.training.evaluation import evaluate as evaluate_model

    evaluation = run(evaluate_model(chosen, dataset, split, device, names))
    if as_json:
        print(json.dumps(evaluation.to_json(), indent=1))
    else:
        print(figures(evaluation), *cautions(evaluation), sep="\n\n")
    if plots:
        from engine.training.evaluation.plots import save_plots

        save_plots(evaluation, plots)


def figures(evaluation: "Evaluation") -> str:
    from engine.training.evaluation.report import LABEL_MEASURES, in_words

    metrics = evaluation.metrics
    headlines = [[h.measure, in_words(h.estimate), h.meaning] for h in evaluation.headlines()]
    labels = [["", "Cases", *(title for title, _ in LABEL_MEASURES.values())]] + [
        [label, f"{each.present:,}", *(in_words(getattr(each, name)) for name in LABEL_MEASURES)]
        for label, each in metrics.per_label.items()
    ]
    parts = [
        f"{evaluation.model} on {metrics.cases:,} cases, with 95% intervals",
        f"{table(headlines)}\n{evaluation.calibration_sentence}",
        table(labels),
    ]
    if not evaluation.answers.multi_label:
        (matrix,) = evaluation.confusions
        rows = [[n, *map(str, row)] for n, row in zip(matrix.classes, matrix.counts, strict=True)]
        parts.append(table([["Truth \\ call", *matrix.classes], *rows]))
    return "\n\n".join(parts)


def cautions(evaluation: "Evaluation") -> list[str]:
    return [*evaluation.notes, *(f"WARNING: {warning}" for warning in evaluation.warnings)]


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
