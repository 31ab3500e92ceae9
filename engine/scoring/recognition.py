"""What kind of image this is, from one glance of a frozen backbone at a thumbnail."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine.imaging import quality
from engine.imaging.cases import Kind
from engine.imaging.pixels import Pixels
from engine.models.branches import branches
from engine.models.profile import Profile
from engine.models.settings import Settings
from engine.scoring.predictor import encode_frozen
from engine.scoring.runtime import Runtime
from engine.storage import ASSETS

# Every saved profile describes images as this branch sees them: changing it changes the format.
_SETTINGS = Settings(kind="other", streams="photo", size=98, pooling="class", tuning="frozen")
(GLANCE,) = branches(_SETTINGS)
GREY_ALLOWANCE = 0.05  # a retina without its colour is less like the profile, but can be named
KINDS_FILE = ASSETS / "models" / "image_kinds.json"


@dataclass(frozen=True)
class Look:
    kind: Kind
    appearance: NDArray[np.float32]
    likeness: float = 0.0  # to the built-in profile of its kind
    monochrome_fundus: bool = False  # red-free, infrared or angiography: of the kind OTHER


def appearance(pixels: Pixels, runtime: Runtime) -> NDArray[np.float32]:
    """A unit vector. Alike images have a large dot product."""
    features = encode_frozen(GLANCE, GLANCE.preparation(pixels), runtime).features
    return features / np.linalg.norm(features)


def recognise(pixels: Pixels, runtime: Runtime) -> Look:
    seen = appearance(pixels, runtime)
    kind, profile = max(_profiles().items(), key=lambda each: each[1].similarity(seen))
    likeness = float(profile.similarity(seen))
    retina = kind is Kind.FUNDUS and likeness >= profile.floor - GREY_ALLOWANCE
    if retina and quality.is_monochrome(pixels):
        return Look(Kind.OTHER, seen, monochrome_fundus=True)
    return Look(kind, seen, likeness) if likeness >= profile.floor else Look(Kind.OTHER, seen)


@cache
def _profiles() -> dict[Kind, Profile]:
    saved = json.loads(KINDS_FILE.read_bytes())
    return {Kind(kind): Profile.from_json(profile) for kind, profile in saved.items()}
