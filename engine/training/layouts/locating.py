"""From what a table's cell says to the file that it means."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from engine.imaging.discovery import discover
from engine.text import folded


class Locator:
    """Finds images named without their folder or extension, or by a path on another computer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def candidates(self, cell: str) -> list[Path]:
        written = cell.replace("\\", "/")
        if os.path.isfile(self._folder / written):  # noqa: PTH113 (never raises on an odd name)
            return [Path(os.path.normpath(self._folder / written))]
        *folders, name = _parts(written) or [""]
        return [path for path in self._by_name.get(name, ()) if self._lies_in(path, folders)]

    def _lies_in(self, path: Path, written: list[str]) -> bool:
        """Whether the file's folders end as the written ones do, as far as both go."""
        actual = _parts(path.parent.relative_to(self._folder).as_posix())
        return all(a == b for a, b in zip(reversed(actual), reversed(written), strict=False))

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in discover([self._folder]).files:
            for name in {path.name, path.stem}:
                files[_parts(name)[0]].append(path)
        return files


def _parts(path: str) -> list[str]:
    return list(PurePosixPath(folded(path)).parts)
