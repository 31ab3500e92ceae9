"""`eyedx score`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from engine.cli import batch
from engine.cli.evaluate import Device


def score(
    paths: Annotated[list[Path], batch.PATHS],
    model: batch.ModelChoice = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Where to write. Without it, standard output."),
    ] = None,
    overlays: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also draw each case's leading label into this folder."),
    ] = None,
    device: Device = "auto",
) -> None:
    """Score images, and write a CSV row for each case.

    A fundus photo and a scan of the same eye are also scored as a pair.
    A file that cannot be scored gets a row that says why, and is not a failure.
    """
    from engine.records.overlays import OverlayFolder
    from engine.records.table import table_file, write_results
    from engine.scoring.results import Result

    scorer = batch.make_scorer(model, device)
    if overlays:
        batch.make_folder(overlays)
    statuses: Counter[str] = Counter()
    with table_file(out) if out else nullcontext(sys.stdout) as stream:
        cases = batch.find_cases(scorer, paths, required=False)
        folder = overlays and OverlayFolder(overlays, cases, scorer.explain)

        def results() -> Iterator[Result]:
            for result in batch.scored(scorer, cases, quiet=stream.isatty()):
                yield result
                statuses[result.status] += 1
                if folder:
                    folder.write(result)

        write_results(results(), stream, scorer.labels)
    if statuses:
        batch.say(", ".join(f"{count:,} {status}" for status, count in statuses.most_common()))
    if folder:
        folder.raise_for_failures()
