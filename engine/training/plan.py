"""What to train on and how, as a user chose it, and the command that would do the same."""

import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.training import editing
from engine.training.dataset import Dataset
from engine.training.layouts import Columns, open_dataset


@dataclass(frozen=True)
class Source:
    path: Path
    columns: Columns = field(default_factory=Columns)
    all_findings: bool = False
    left_out: tuple[str, ...] = ()
    renames: Mapping[str, str] = field(default_factory=dict)

    def open(self) -> Dataset:
        """With its classes as they lie on disk."""
        return open_dataset(self.path, self.columns, self.all_findings)

    def edited(self, opened: Dataset) -> Dataset:
        return editing.rename(editing.leave_out(opened, self.left_out), self.renames)


def command(source: Source, settings: Settings, device: str = "auto") -> str:
    """For a POSIX shell, or on Windows for PowerShell."""
    words = ["eyedx", "train", str(source.path), "--recipe", settings.recipe]
    words += ["--out", "model.eyedx", *["--all-findings"] * source.all_findings]
    words += [word for option in _options(source, settings, device) for word in option]
    return " ".join(map(_powershell_quote if sys.platform == "win32" else shlex.quote, words))


def _options(source: Source, settings: Settings, device: str) -> Iterator[tuple[str, str]]:
    roles = asdict(source.columns)
    for header in roles.pop("findings") or ():
        yield "--column", f"finding={header}"
    for role, header in roles.items():
        if header is not None:
            yield "--column", f"{role}={header}"
    for label in source.left_out:
        yield "--leave-out", label
    for old, new in source.renames.items():
        yield "--rename", f"{old}={new}"
    usual = asdict(RECIPES[settings.recipe].settings)
    for name, value in asdict(settings).items():
        if value != usual[name]:
            yield "--set", f"{name}={value}"
    if device != "auto":
        yield "--device", device


def _powershell_quote(word: str) -> str:
    if re.fullmatch(r"[\w=+:.\\/-]+", word):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"  # curly quotes count too
