"""`eyedx explain`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from engine.cli import batch
from engine.cli.evaluate import Device
from engine.errors import EyeDxError, ModelError


def explain(
    paths: Annotated[list[Path], batch.PATHS],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    model: batch.ModelChoice = None,
    label: Annotated[
        str | None,
        typer.Option(help="What to show evidence for. Without it, each case's leading label."),
    ] = None,
    device: Device = "auto",
) -> None:
    """Draw where a model found evidence, as <stem>.overlay.png and, in grey, <stem>.heat.png."""
    from engine.records.overlays import OverlayFolder
    from engine.scoring.results import Status

    scorer = batch.make_scorer(model, device)
    label = label and _known_label(label, scorer.labels)
    batch.make_folder(out)
    cases = batch.find_cases(scorer, paths)
    folder = OverlayFolder(out, cases, scorer.explain)
    written = 0
    for result in batch.scored(scorer, cases):
        if result.status is not Status.OK:
            batch.say(f"No overlay for {result.case.path}: {result.reason}")
        elif label and label not in result.probabilities:
            batch.say(f"No overlay for {result.case.path}: {result.model} has no label {label}.")
        else:
            written += len(folder.write(result, label))
    folder.raise_for_failures()
    if not written:
        raise EyeDxError("None of the images could be explained, for the reasons above.")
    batch.say(f"Overlays written to {out}: {written:,}.")


def _known_label(typed: str, labels: Sequence[str]) -> str:
    """The label that was meant, whether typed as in the CSV or as in the window."""
    from engine.models.vocabulary import plain

    for label in labels:
        if typed.casefold() in (label.casefold(), plain(label).casefold()):
            return label
    raise ModelError(f"There is no label {typed}. Choose from: {', '.join(labels)}.")
