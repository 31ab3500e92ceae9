"""The `eyedx` command. Each command imports what it needs as it runs, so that starting is quick."""

import io
import sys

import typer

from engine import DISCLAIMER, __version__
from engine.cli import audit, compare, evaluate, explain, models, report, score, train
from engine.errors import EyeDxError

app = typer.Typer(
    help=f"EyeDx {__version__}: score and explain eye images, and train models. {DISCLAIMER}",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(score.score)
app.command()(explain.explain)
app.command()(report.report)
app.command()(audit.audit)
app.command()(train.train)
app.command()(train.recipes)
app.command()(evaluate.evaluate)
app.command()(compare.compare)
app.command()(compare.cross_validate)
app.add_typer(models.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # scripts get the same bytes on every system
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        app()
    except EyeDxError as error:
        sys.exit(f"eyedx: {error}")
