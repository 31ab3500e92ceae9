"""What the wizard's pages know between them. Nothing here knows of Qt."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.training.audit import Audit
from engine.training.dataset import Dataset
from engine.training.plan import Source
from engine.training.runs import Outcome, SavedRun


@dataclass
class Draft:
    device: Callable[[], str]  # as the user prefers it now
    task: str = "fundus"
    source: Source | None = None
    dataset: Dataset | None = None  # with the user's changes to its classes
    audit: Audit | None = None
    # A run holds its own data and settings, so its results stay true while those above change.
    run: SavedRun | None = None
    outcome: Outcome | None = None
    installed: bool = False
