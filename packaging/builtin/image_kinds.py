"""Learn what fundus photos, OCT scans and external eyes look like, from training images alone.

python packaging/builtin/image_kinds.py DATA
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from engine.cli.progress import run
from engine.imaging.augmentation import augment, tone
from engine.imaging.cases import Kind
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_image
from engine.jobs import each
from engine.scoring.recognition import KINDS_FILE, appearance
from engine.scoring.runtime import Runtime
from engine.training.layouts import open_dataset
from engine.training.profiling import fit_profile


def framed(photo: Pixels, random: Generator) -> Pixels:
    """As another camera might frame it: wider, or on white or grey."""
    photo = tone(photo, random, cast=0.2) * (photo.max(2, keepdims=True) > 10)
    side, top = (round(len(photo) * random.uniform(0, most)) for most in (0.35, 0.08))
    photo = cv2.copyMakeBorder(photo, top, top, side, side, cv2.BORDER_CONSTANT)
    if random.random() < 0.25:
        photo[photo.max(2) == 0] = random.choice([128, 255])
    return photo


def spoiled(photo: Pixels, random: Generator) -> Pixels:
    """A bad fundus photo is still one: it needs advice on the retake, not another model."""
    match random.integers(5):
        case 0:
            photo = cv2.GaussianBlur(photo, (0, 0), random.uniform(3, 16))
        case 1:
            photo = cv2.convertScaleAbs(photo, alpha=random.uniform(0.05, 0.3))
        case 2:
            photo = cv2.convertScaleAbs(photo, alpha=random.uniform(2.5, 7))
        case 3:
            veil = 255 * (photo.max(2, keepdims=True) > 10)
            photo = (photo + random.uniform(0.4, 0.85) * (veil - photo)).astype(np.uint8)
        case 4:
            covered = np.rot90(photo, random.integers(4))
            covered[: round(len(covered) * random.uniform(0.35, 0.6))] = random.choice([0, 0, 60])
    return framed(photo, random) if random.random() < 0.5 else photo


def main(data: Path) -> None:
    runtime, random = Runtime(), np.random.default_rng(0)

    def looks(
        name: str, count: int, change: Callable[[Pixels, Generator], Pixels], scans: bool = False
    ) -> list:
        samples = open_dataset(data / name).part("train").samples
        drawn = [samples[index] for index in np.resize(random.permutation(len(samples)), count)]
        paths = [sample.paired_path if scans else sample.path for sample in drawn]

        def look(numbered: tuple[int, Path]) -> np.ndarray:
            seeded = np.random.default_rng(numbered[0])
            return appearance(change(read_image(numbered[1], 224), seeded), runtime)

        return run(each(name, look, list(enumerate(paths))))

    def as_it_is(image: Pixels, random: Generator) -> Pixels:
        return image

    def rescanned(scan: Pixels, random: Generator) -> Pixels:
        return augment(cv2.resize(scan, (224, 224)), "scanners", random)

    found = {
        Kind.FUNDUS: looks("odir", 300, as_it_is)
        + looks("odir", 350, framed)
        + looks("odir", 450, spoiled)
        + looks("idrid", 80, as_it_is)
        + looks("idrid", 80, spoiled)
        + looks("tvhl_pairs", 120, as_it_is),
        Kind.OCT: looks("kermany", 200, as_it_is)
        + looks("kermany", 200, rescanned)
        + looks("tvhl_pairs", 80, as_it_is, scans=True),
        Kind.EXTERNAL_EYE: looks("external_eye", 300, as_it_is),
    }
    profiles = {
        kind: fit_profile(random.permutation(np.stack(seen)), most_centres=48).to_json()
        for kind, seen in found.items()
    }
    KINDS_FILE.write_text(json.dumps(profiles, separators=(",", ":")), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
