"""`eyedx models` and its subcommands."""

import json
import textwrap
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.cli.batch import say
from engine.cli.data import AsJson, assignments
from engine.cli.evaluate import ModelName, table
from engine.errors import ModelError

if TYPE_CHECKING:
    from engine.models.library import Library
    from engine.models.model import Model

app = typer.Typer(name="models")
Name = Annotated[str, typer.Argument(help="An installed model's name.")]


@app.callback(invoke_without_command=True)
def models(context: typer.Context, as_json: AsJson = False) -> None:
    """List the installed models, or manage them."""
    if context.invoked_subcommand:
        return
    from engine.models.description import takes

    library = _library()
    for problem in library.problems():
        say(problem)
    listed = [(model, library.is_default(model.name)) for model in library.models()]
    if as_json:
        items = [_to_json(model) | {"default": default} for model, default in listed]
        print(json.dumps(items, indent=1))
        return
    rows = [
        [model.name, takes(model), "yes" if default else "", ", ".join(model.labels)]
        for model, default in listed
    ]
    print(table([["Name", "Takes", "Default", "Labels"], *rows]))


@app.command()
def show(model: ModelName, as_json: AsJson = False) -> None:
    """Show a model's card."""
    from engine.models import description

    chosen = _library().get(model)
    if as_json:
        print(json.dumps(_to_json(chosen), indent=1))
        return
    passages = description.passages(chosen).items()
    parts = [
        chosen.name,
        table([list(fact) for fact in description.facts(chosen).items()]),
        _labels(chosen),
        table(description.figure_rows(chosen)),
        *(f"{title}\n{_wrapped(text)}" for title, text in passages),
    ]
    print(*filter(None, parts), sep="\n\n")


@app.command("import")
def install(
    file: Annotated[Path, typer.Argument(help="A .eyedx file.")],
    name: Annotated[str | None, typer.Option(help="Install it under another name.")] = None,
) -> None:
    """Install a model from a file."""
    from engine.models.model import Model

    model = Model.load(file)
    print(f"Installed {_library().install(replace(model, name=name or model.name)).name}.")


@app.command()
def export(name: Name, file: Annotated[Path, typer.Argument(help="A .eyedx file.")]) -> None:
    """Save a model to a file, with its thresholds as they are now."""
    from engine.models.model import SUFFIX

    if file.suffix.lower() != SUFFIX:
        raise ModelError(f"{file} is no name for a model file. Give one that ends in {SUFFIX}.")
    _library().get(name).save(file)
    print(f"Saved {name} as {file}.")


@app.command()
def remove(name: Name) -> None:
    """Delete an installed model. Results that it gave are kept."""
    _library().remove(name)
    print(f"Removed {name}.")


@app.command()
def default(name: Name) -> None:
    """Make a model the one that its type of image goes to."""
    from engine.models.description import takes

    library = _library()
    library.set_default(name)
    print(f"{name} is now the default for {takes(library.get(name))}.")


@app.command()
def thresholds(
    name: Name,
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="LABEL=VALUE", help="Such as glaucoma=0.2.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the model's own.")] = False,
) -> None:
    """Show or change the probability from which each finding is reported."""
    library = _library()
    wanted = {label: _number(text) for label, text in assignments("thresholds", changes)}
    if reset:
        library.set_thresholds(name, None)
    if wanted:
        library.set_thresholds(name, wanted)
    print(_labels(library.get(name)))


def _library() -> "Library":
    from engine.models.library import Library

    return Library()


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ModelError(f'"{text}" is no threshold. Give a number such as 0.25.') from None


def _labels(model: "Model") -> str:
    from engine.models.vocabulary import plain

    rows = [["Label", "Meaning"], *([label, plain(label)] for label in model.labels)]
    if model.thresholds:
        column = ["Threshold", *(f"{model.thresholds[label]:.3f}" for label in model.labels)]
        rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    return table(rows)


def _wrapped(text: str) -> str:
    lines = (textwrap.fill(line, 96) for line in text.splitlines())
    return textwrap.indent("\n".join(lines), "  ")


def _to_json(model: "Model") -> dict[str, Any]:
    from engine.models.description import input_size

    return {
        "name": model.name,
        "id": model.id,
        "labels": model.labels,
        "multi_label": model.multi_label,
        "thresholds": dict(model.thresholds),
        "kind": model.kind,
        "paired": model.paired,
        "recipe": model.settings.recipe,
        "backbone": "+".join(each.architecture for each in model.settings.backbones),
        "input_size": input_size(model),
        "builtin": model.builtin,
        "card": asdict(model.card),
    }
