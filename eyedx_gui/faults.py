"""Errors in plain words, and a log that holds nothing about a patient."""

import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from engine import __version__
from engine.errors import EyeDxError, StorageError
from engine.storage import home


def describe(error: BaseException) -> str:
    """What to tell the user. An error that EyeDx did not foresee is logged as well."""
    if isinstance(error, EyeDxError):
        return str(error)
    message = f"Something unexpected went wrong ({type(error).__name__}). Saved work is safe."
    with suppress(OSError, StorageError):
        log = home("logs") / "errors.log"
        with log.open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} EyeDx {__version__}\n{_trace(error)}\n")
        message += f" Technical details, with nothing about patients, are in {log}."
    return message


def _trace(error: BaseException) -> str:
    """Types and lines of code only: an error's own text may hold a file's or a patient's name."""
    lines = [
        f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}\n"
        for frame in traceback.extract_tb(error.__traceback__)
    ]
    cause = f"caused by {_trace(error.__cause__)}" if error.__cause__ else ""
    return f"{type(error).__qualname__}\n{''.join(lines)}{cause}"
