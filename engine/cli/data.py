"""The options with which every command opens labelled data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.errors import DataError

if TYPE_CHECKING:
    from engine.training.dataset import Dataset

_ROLES = ("path", "scan", "label", "finding", "patient", "eye", "split")


def _option(name: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, metavar=metavar, rich_help_panel="Data")


Data = Annotated[Path, typer.Argument(help="A folder, or a table, of labelled images.")]
Column = Annotated[
    list[str] | None,
    _option(
        "--column",
        f"Say what a table's column holds: {', '.join(_ROLES)}. ROLE= alone ignores it.",
        "ROLE=HEADER",
    ),
]
Rename = Annotated[
    list[str] | None,
    _option("--rename", "Rename a class. Classes given the same name are merged.", "OLD=NEW"),
]
LeaveOut = Annotated[list[str] | None, _option("--leave-out", "Leave a class out.", "CLASS")]
AllFindings = Annotated[
    bool, _option("--all-findings", "Read AI Hub 562 as ten findings, not five classes.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON, for scripts.")]


def open_data(
    paths: Sequence[Path], column: Column, rename: Rename, leave_out: LeaveOut, all_findings: bool
) -> "Dataset":
    """Open and join data sets, leave classes out by their own names, then rename the rest."""
    from engine.training import editing
    from engine.training.layouts import Columns, open_dataset

    roles: dict[str, Any] = {}
    for role, header in assignments("--column", column):
        if role not in _ROLES:
            raise DataError(f'--column has no role "{role}". Choose from: {", ".join(_ROLES)}.')
        if role == "finding":
            roles["findings"] = (*roles.get("findings", ()), header)
        else:
            roles[role] = header
    dataset = editing.combine(
        [open_dataset(path, Columns(**roles), all_findings) for path in paths]
    )
    dataset = editing.leave_out(dataset, leave_out or ())
    return editing.rename(dataset, dict(assignments("--rename", rename)))


def assignments(option: str, texts: list[str] | None) -> list[tuple[str, str]]:
    """Split each NAME=VALUE that was given to an option."""
    for text in texts or ():
        if "=" not in text:
            raise DataError(f'{option} was given "{text}". It takes two words joined by "=".')
    return [(name.strip(), v.strip()) for name, _, v in (t.partition("=") for t in texts or ())]
