"""What a model is for, and which recipe suits that data on this computer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import StorageError
from engine.models.branches import branches
from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.networks.backbones import Backbone
from engine.scoring.devices import NAMES
from engine.scoring.recognition import GLANCE
from engine.training.dataset import Dataset
from engine.training.layouts.aihub import PAPER_CLASSES

CANINE_CLASSES = (*PAPER_CLASSES, "healthy")
ENOUGH_TO_TUNE = 300  # images


@dataclass(frozen=True)
class Task:
    title: str
    summary: str
    model_name: str
    subject: str  # completes "a second opinion on"
    changes: Mapping[str, str] = field(default_factory=dict)

    def settings(self, recipe: str) -> Settings:
        return RECIPES[recipe].settings.changed(self.changes)


TASKS = {
    "fundus": Task("Fundus", "Colour photos of the retina.", "My fundus model", "fundus photos"),
    "canine": Task(
        "Canine eye",
        "Close-ups of dogs’ eyes.",
        "Canine eye",
        "close-up photos of dogs’ eyes",
        {"kind": "external_eye"},
    ),
    "pairs": Task(
        "Fundus and OCT",
        "A photo and a scan of each eye.",
        "My paired model",
        "a fundus photo with an OCT scan of the same eye",
    ),
    "other": Task(
        "Other", "OCT alone, or any other kind.", "My model", "images like those it was trained on"
    ),
}


def recommend(dataset: Dataset, device: str) -> tuple[str, str]:
    """A recipe, and why. `device` is the one that will be used, not "auto"."""
    count = len(dataset.all_samples)
    if count < ENOUGH_TO_TUNE:
        return "quick", f"{count:,} images are too few to tune a backbone on."
    if device == "cpu":
        return "quick", "This computer trains on its CPU, where the others take far longer."
    return "lora", f"{count:,} images are enough to tune on, and there is an {NAMES[device]}."


def backbones_needed(settings: Settings) -> Iterable[Backbone]:
    """Those whose published weights a run reads, the one that recognises images included."""
    published = (each for each in (GLANCE, *branches(settings)) if not each.checkpoint)
    return dict.fromkeys(branch.encoder.backbone for branch in published)


def make_canine_folders(parent: Path) -> Path:
    """Whatever is in them already stays."""
    root = parent / "Canine eyes"
    try:
        for name in CANINE_CLASSES:
            (root / name).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"{root} cannot be made ({error.strerror}). Choose another place."
        ) from error
    return root
