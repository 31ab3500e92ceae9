"""Where EyeDx keeps things, and how it writes them."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from engine.errors import StorageError

_ENGINE = Path(__file__).resolve().parent
# Inside this package once installed; beside it in a checkout.
ASSETS = _ENGINE / "assets" if (_ENGINE / "assets").is_dir() else _ENGINE.parent / "assets"


def home(*parts: str) -> Path:
    """A folder of the app's own, made on demand. `EYEDX_HOME` moves them all."""
    root = os.environ.get("EYEDX_HOME") or platformdirs.user_data_dir("EyeDx", appauthor=False)
    folder = Path(root, *parts)
    try:
        Path(root).mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"{folder} cannot be made ({error.strerror}). Set EYEDX_HOME to a writable folder."
        ) from error
    return folder


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Give a scratch file that replaces `path` once it is whole, so a failure loses nothing."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise StorageError(
            f"{path} cannot be written ({error.strerror or error}). "
            "Free some disk space, close any program that has it open, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
