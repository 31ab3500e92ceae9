"""What the window remembers between runs."""

import getpass
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from engine.errors import StorageError
from engine.storage import home, writing

RECENT_FOLDERS = 8


def _account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


@dataclass
class Preferences:
    theme: str = "system"
    device: str = "auto"
    reviewer: str = field(default_factory=_account_name)
    worklist: str = ""  # the folder name of the one that is open
    recent_folders: list[str] = field(default_factory=list)
    geometry: str = ""
    pane_widths: list[int] = field(default_factory=list)
    opacity: float = 0.7
    anonymous: bool = False

    @classmethod
    def load(cls) -> Self:
        try:
            return cls(**json.loads(_file().read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def save(self) -> None:
        """Losing a preference to a full disk is not worth interrupting a review for."""
        with suppress(StorageError), writing(_file()) as scratch:
            scratch.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

    def note_folder(self, folder: Path) -> None:
        others = [each for each in self.recent_folders if each != str(folder)]
        self.recent_folders = [str(folder), *others][:RECENT_FOLDERS]


def _file() -> Path:
    return home() / "preferences.json"
