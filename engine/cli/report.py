"""`eyedx report`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli import batch
from engine.cli.evaluate import Device
from engine.cli.progress import run
from engine.errors import EyeDxError

if TYPE_CHECKING:
    from engine.records.entries import Entry


def report(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    paths: Annotated[list[Path] | None, batch.PATHS] = None,
    worklist: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="In place of PATH: a worklist of the window's, with its decisions."
        ),
    ] = None,
    pdf: Annotated[bool, typer.Option(help="Write a PDF for each patient.")] = True,
    overlays: Annotated[bool, typer.Option("--overlays", help="Write overlays/ too.")] = False,
    training_table: Annotated[
        bool, typer.Option("--training-table", help="Write the reviewed cases as training.csv.")
    ] = False,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Leave out patients' names, file names and notes.")
    ] = False,
    model: batch.ModelChoice = None,
    device: Device = "auto",
) -> None:
    """Write results.csv and a PDF for each patient, as the window does."""
    from engine.records.entries import Entry
    from engine.records.overlays import write_overlays
    from engine.records.report import write_reports
    from engine.records.table import write_entries, write_training_table

    if bool(paths) == bool(worklist):
        raise typer.BadParameter("Give either PATH or --worklist.")
    if worklist and model:
        raise typer.BadParameter("A worklist is reported as it was scored, so it takes no --model.")
    if training_table and (anonymous or not worklist):
        raise typer.BadParameter(
            "A training table needs a --worklist's decisions, and its real paths: no --anonymous."
        )
    scorer = batch.make_scorer(model, device)
    batch.make_folder(out)
    if worklist:
        entries = _stored_entries(worklist)
    else:
        entries = list(map(Entry, batch.scored(scorer, batch.find_cases(scorer, paths or []))))

    if training_table:
        write_training_table(entries, out / "training.csv")
    write_entries(entries, out / "results.csv", anonymous)
    if pdf:
        run(write_reports(entries, out, scorer.explain, anonymous))
    if overlays:
        results = [entry.result for entry in entries]
        run(write_overlays(results, out / "overlays", scorer.explain, anonymous))
    batch.say(f"Cases written to {out}: {len(entries):,}.")


def _stored_entries(name: str) -> list["Entry"]:
    from engine.records import backlog
    from engine.records.worklist import Worklist

    with closing(Worklist(_place(name))) as worklist:
        run(backlog.verify(worklist, list(worklist.items)), keep_bars=False)
        entries = worklist.entries()
        if waiting := len(worklist.items) - len(entries):
            batch.say(f"Left out, being unscored or changed since they were scored: {waiting:,}.")
    return entries


def _place(name: str) -> Path:
    """By its title or, where several share that, by its full name."""
    from engine.records import shelf

    places = shelf.places()
    found = [place for place in places if name in (place.name, shelf.title_of(place))]
    if len(found) == 1:
        return found[0]
    if not places:
        raise EyeDxError("There are no worklists yet. Open some images in the window to make one.")
    problem = f'Several worklists are named "{name}"' if found else f'There is no worklist "{name}"'
    choices = "".join(f'\n  "{place.name}"' for place in found or places)
    raise EyeDxError(f"{problem}. Choose one of these, the latest first:{choices}")
