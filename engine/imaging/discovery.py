"""From the paths that a user gives to the image files among and beneath them."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engine.imaging.formats import SUFFIXES, sniff

OWN_OUTPUTS = (".overlay.png", ".heat.png")
HOUSEKEEPING = {"__macosx", "@eadir", "dicomdir"}  # left by archives, file servers and DICOM discs


@dataclass(frozen=True)
class Found:
    files: list[Path]
    passed_over: int  # hidden and unrelated files; a hidden folder counts as one


def discover(paths: Iterable[Path]) -> Found:
    """Search folders recursively. Files come sorted, and once however many links lead to them.

    A file that is named outright, a missing path and a folder that cannot be listed are all kept,
    so that each gets a row which says what is wrong with it.
    """
    files: list[Path] = []
    passed_over = 0
    seen: set[str] = set()
    waiting = [(path, os.path.realpath(path)) for path in sorted(map(Path, paths), reverse=True)]
    links: list[tuple[Path, str]] = []  # followed last, so that a file goes by its own name
    while waiting or links:
        path, real = (waiting or links).pop()
        if real in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(path) as listing:
                entries = list(listing)
        except OSError:
            files.append(path)
            continue
        for entry in entries:
            if not _is_wanted(entry):
                passed_over += 1
            elif entry.is_symlink() or _attributes(entry) & stat.FILE_ATTRIBUTE_REPARSE_POINT:
                links.append((path / entry.name, os.path.realpath(entry)))
            else:
                waiting.append((path / entry.name, f"{real.rstrip(os.sep)}{os.sep}{entry.name}"))
    return Found(sorted(files), passed_over)


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if name.startswith(".") or name in HOUSEKEEPING or name.endswith(OWN_OUTPUTS):
        return False
    try:
        if _attributes(entry) & stat.FILE_ATTRIBUTE_HIDDEN:
            return False
        if Path(name).suffix in SUFFIXES or entry.is_dir():
            return True
        return entry.is_file() and sniff(Path(entry)) is not None  # DICOM often has no extension
    except OSError:
        return False


def _attributes(entry: os.DirEntry[str]) -> int:
    """Windows marks hidden files and junctions here, and lists them at no extra cost."""
    if os.name != "nt":
        return 0
    return getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
