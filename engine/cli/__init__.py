"""The `eyedx` command. Each command imports what it needs as it runs, so that starting is quick."""

import sys

import typer

from engine import DISCLAIMER, __version__
from engine.cli import audit, train
from engine.errors import EyeDxError

app = typer.Typer(
    help=f"EyeDx {__version__}: score and explain eye images, and train models. {DISCLAIMER}",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(audit.audit)
app.command()(train.train)


def main() -> None:
    try:
        app()
    except EyeDxError as error:
        sys.exit(f"eyedx: {error}")
