"""`eyedx train` and `eyedx recipes`."""

import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli import data as options
from engine.cli.audit import describe
from engine.cli.evaluate import Device, cautions, figures, table
from engine.cli.progress import run
from engine.errors import TrainingError

if TYPE_CHECKING:
    from engine.models.model import Model
    from engine.training.dataset import Dataset


def train(
    data: Annotated[list[Path], typer.Argument(help="Folders or tables of labelled images.")],
    recipe: Annotated[str, typer.Option(help="quick, lora, or another from `eyedx recipes`.")],
    out: Annotated[Path, typer.Option(help="The model file to write.", metavar="FILE.eyedx")],
    backbone: Annotated[str | None, typer.Option(help="In place of the recipe's own.")] = None,
    size: Annotated[int | None, typer.Option(help="Input size.", metavar="PX")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the data, at most.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any setting: `eyedx recipes NAME`."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint.")] = False,
    stop: Annotated[
        bool, typer.Option("--stop", help="Train no more: save the checkpoint's best epoch.")
    ] = False,
    test: Annotated[bool, typer.Option(help="Measure the model on the test part.")] = True,
    device: Device = "auto",
    column: options.Column = None,
    rename: options.Rename = None,
    leave_out: options.LeaveOut = None,
    all_findings: options.AllFindings = False,
) -> None:
    """Audit and split labelled images, train a model, and measure it on those held out."""
    from engine.models.recipes import find_recipe
    from engine.training import trainer
    from engine.training.audit import audit
    from engine.training.splits import split

    named = {"backbone": backbone, "size": size, "epochs": epochs}
    texts = {name: str(value) for name, value in named.items() if value is not None}
    texts |= options.assignments("--set", changes)
    settings = find_recipe(recipe).settings.changed(texts)
    trainer.check_destination(out)
    if not (resume or stop) and any(trainer.checkpoint_folder(out).glob("*.pt")):
        raise TrainingError(
            f"{trainer.checkpoint_folder(out)} holds an unfinished run. "
            "Add --resume to go on with it, or delete that folder to start afresh."
        )
    dataset = options.open_data(data, column, rename, leave_out, all_findings)
    report = run(audit(dataset))
    if trainer.is_main_process():
        print(describe(dataset, report), file=sys.stderr)
    dataset = split(dataset, report, settings.fractions, settings.seed, settings.split_by_image)
    model = run(trainer.train(dataset, settings, out, resume, device, stop_early=stop))
    if trainer.is_main_process():
        if test and dataset.part("test").samples:
            _measure(model, dataset, device)
        print(f"Saved {out}. Use it with --model, or install it with `eyedx models import`.")


def recipes(
    name: Annotated[str | None, typer.Argument(help="Show this recipe's settings.")] = None,
) -> None:
    """List the training recipes, or the settings of one."""
    from engine.models.recipes import RECIPES, find_recipe

    if name is None:
        print(table([[name, recipe.summary] for name, recipe in RECIPES.items()]))
        return
    settings = find_recipe(name).settings
    rows = []
    for each in fields(settings):
        meaning, choices = each.metadata["help"], ", ".join(each.metadata["choices"])
        rows.append([each.name, str(getattr(settings, each.name)), f"{meaning} {choices}"])
    print(table(rows))


def _measure(model: "Model", dataset: "Dataset", device: str) -> None:
    from engine.training.evaluation import evaluate

    evaluation = run(evaluate(model, dataset, "test", device))
    print(figures(evaluation), *cautions(evaluation), "", sep="\n\n", end="")
    if model.card.figures:  # a stack's ladder
        rungs = [
            [f.measure, f"{f.value:.1%} ({f.low:.1%} to {f.high:.1%})"] for f in model.card.figures
        ]
        print(table(rungs), end="\n\n")
    measured = (*evaluation.card_figures("Held-out images"), *model.card.figures)
    replace(model, card=replace(model.card, figures=measured)).save(model.file)
