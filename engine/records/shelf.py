"""Where worklists are kept: each in a folder that holds all that EyeDx stores for it."""

import hashlib
import os
import re
import shutil
import uuid
from pathlib import Path

from engine.errors import StorageError
from engine.storage import home

LONGEST_TITLE = 48


def place_for(source: Path, title: str = "") -> Path:
    """The worklist of a folder of images, which is the same each time that folder is opened."""
    key = hashlib.sha256(os.fsencode(source.resolve())).hexdigest()
    return _place(title or source.resolve().name, key)


def new_place(title: str) -> Path:
    return _place(title, uuid.uuid4().hex)


def _place(title: str, key: str) -> Path:
    portable = re.sub(r'[\x00-\x1f<>:"/\\|?*.]', "_", title[:LONGEST_TITLE]).strip() or "Images"
    return home("worklists", f"{portable} {key[:12]}")


def title_of(place: Path) -> str:
    return place.name.rpartition(" ")[0]


def places() -> list[Path]:
    """Every worklist, the most recently used first."""
    folders = [file.parent for file in home("worklists").glob("*/worklist.sqlite")]
    return sorted(folders, key=lambda folder: folder.stat().st_mtime, reverse=True)


def delete(place: Path) -> None:
    try:
        shutil.rmtree(place)
    except OSError as error:
        raise StorageError(
            f"{place} cannot be deleted ({error.strerror}). Close any program that is using it."
        ) from error
