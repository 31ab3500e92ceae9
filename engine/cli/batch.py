"""What `score`, `explain` and `report` share: from paths to a stream of results."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from tqdm import tqdm

from engine.cli.progress import run
from engine.errors import EyeDxError, StorageError

if TYPE_CHECKING:
    from engine.imaging.cases import Case
    from engine.scoring.results import Result
    from engine.scoring.scorer import Scorer

# A file that cannot be read is to get a row, so it is not refused here.
PATHS = typer.Argument(
    metavar="PATH", help="Images, and folders to search recursively.", readable=False
)
ModelChoice = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        help="An installed model or a .eyedx file. Without it, each image's type decides.",
    ),
]


def make_scorer(model: str | None, device: str) -> "Scorer":
    from engine.models.library import Library
    from engine.scoring.scorer import Scorer

    library = Library()
    for problem in library.problems():
        say(problem)
    return Scorer(library.get(model) if model else None, device, library)


def find_cases(scorer: "Scorer", paths: list[Path], required: bool = True) -> list["Case"]:
    from engine.imaging.discovery import discover

    found = discover(paths)
    if found.passed_over:
        say(f"Hidden or unrelated files passed over: {found.passed_over:,}.")
    if not found.files:
        problem = f"There are no images in {', '.join(map(str, paths))}."
        if required:
            raise EyeDxError(f"{problem} Give image files, or a folder that holds some.")
        say(problem)
        return []
    run(scorer.warm_up())
    return run(scorer.cases(found.files), keep_bars=False)


def scored(scorer: "Scorer", cases: list["Case"], quiet: bool = False) -> Iterator["Result"]:
    yield from tqdm(scorer.score(cases), "Scoring", len(cases), unit=" cases", disable=quiet)
    if scorer.notice:
        say(scorer.notice)


def make_folder(folder: Path) -> None:
    """Find out before the work, and not after it, that its outputs cannot be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise StorageError(
            f"{folder} cannot be used as a folder ({error.strerror}). Choose another place."
        ) from error


def say(text: str) -> None:
    """On standard error, above any progress bar."""
    tqdm.write(text, sys.stderr)
