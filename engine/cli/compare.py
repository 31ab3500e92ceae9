"""`eyedx compare` and `eyedx cross-validate`."""

import json
from typing import Annotated

import typer

from engine.cli import data as options
from engine.cli.evaluate import Device, ModelName, Split, cautions, figures, table
from engine.cli.progress import run


def compare(
    first: ModelName,
    second: ModelName,
    data: options.Data,
    split: Split = "test",
    as_json: options.AsJson = False,
    device: Device = "auto",
    column: options.Column = None,
    rename: options.Rename = None,
    leave_out: options.LeaveOut = None,
    all_findings: options.AllFindings = False,
) -> None:
    """Compare two models on the cases that neither was trained on."""
    from engine.models.library import Library
    from engine.training.evaluation import compare as compare_models

    models = Library().get(first), Library().get(second)
    dataset = options.open_data([data], column, rename, leave_out, all_findings)
    comparison = run(compare_models(*models, dataset, split, device))
    if as_json:
        print(json.dumps(comparison.to_json(), indent=1))
        return
    t_test = f"Paired t-test on the probabilities' squared error: p = {comparison.t_test_p:.2g}."
    both = figures(comparison.first), figures(comparison.second)
    print(*both, f"{comparison.verdict}\n{t_test}", *cautions(comparison.first), sep="\n\n")


def cross_validate(
    data: options.Data,
    recipe: Annotated[str, typer.Option(help="The recipe to train in each fold.")],
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Train again with this changed, and compare."),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="How many folds.")] = 5,
    as_json: options.AsJson = False,
    device: Device = "auto",
    column: options.Column = None,
    rename: options.Rename = None,
    leave_out: options.LeaveOut = None,
    all_findings: options.AllFindings = False,
) -> None:
    """Train and test in grouped folds. `--against recipe=NAME` compares with another recipe."""
    from engine.models.recipes import find_recipe
    from engine.training.evaluation import folding

    shared = dict(options.assignments("--set", changes))
    arms = {recipe: find_recipe(recipe).settings.changed(shared)}
    if rival := dict(options.assignments("--against", against)):
        name = "with " + " ".join(against or ())
        arms[name] = find_recipe(rival.pop("recipe", recipe)).settings.changed(shared | rival)
    dataset = options.open_data([data], column, rename, leave_out, all_findings)
    series = run(folding.cross_validate(dataset, list(arms.values()), folds, device))
    if as_json:
        print(json.dumps({"arms": list(arms), "measures": [s.to_json() for s in series]}, indent=1))
        return
    rows = [[f"Mean ± SD of {folds} folds", *arms] + ["Paired t-test"] * (len(arms) > 1)]
    for each in series:
        spreads = [f"{mean:.1%} ± {100 * sd:.1f}" for mean, sd in each.means_and_deviations]
        rows.append([each.measure, *spreads] + [f"p = {each.p:.2g}" for _ in spreads[1:]])
    print(table(rows))
