"""Names for exported files that every system accepts and that never collide."""

import itertools
import re
from collections.abc import Iterable, Iterator

from engine.text import folded

LONGEST_NAME = 180  # bytes; with a number and suffixes, still under the usual limit of 255
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]|^\.')
_WINDOWS_DEVICE = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


class FileNames:
    """Hands out each stem once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {folded(stem) for stem in taken}
        self._numbers: dict[str, Iterator[int]] = {}

    def claim(self, wish: str) -> str:
        """`wish` made safe for a file name, with -2, -3 and so on added if it is taken."""
        safe = _WINDOWS_DEVICE.sub(r"\1_", _FORBIDDEN.sub("_", wish))
        stem = base = safe.encode()[:LONGEST_NAME].decode(errors="ignore")
        numbers = self._numbers.setdefault(folded(base), itertools.count(2))
        while folded(stem) in self._taken:
            stem = f"{base}-{next(numbers)}"
        self._taken.add(folded(stem))
        return stem
