"""How well, and how fast, the audit finds copies.

python -m benchmarks.audit copies DATA...     30 planted copies among up to 300 different eyes
python -m benchmarks.audit speed 5000         that many synthetic images, then again from the cache
"""

import os
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
from PIL import Image, ImageEnhance, ImageOps

from engine.jobs import finish
from engine.training.audit import audit
from engine.training.dataset import Dataset, Sample
from engine.training.layouts import open_dataset

EYES, PLANTED = 300, 30
CHANGES = (
    ImageOps.mirror,
    ImageOps.flip,
    lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    lambda image: image.resize((image.width * 6 // 10, image.height * 6 // 10)),
    lambda image: image,
    lambda image: ImageEnhance.Brightness(ImageOps.mirror(image)).enhance(0.75).resize((224, 224)),
)


def planted_copies(source: Path, split: str = "test") -> tuple[int, int, int]:
    """How many planted copies are found, and how many eyes are merged, out of how many."""
    samples = open_dataset(source).part(split).samples
    eyes = sorted({sample.patient or sample.path: sample.path for sample in samples}.values())
    eyes = random.Random(0).sample(eyes, min(EYES, len(eyes)))
    with TemporaryDirectory() as folder:
        copies = {eye: Path(folder, f"{number}.jpg") for number, eye in enumerate(eyes[:PLANTED])}
        for number, (eye, copy) in enumerate(copies.items()):
            with Image.open(eye) as image:
                CHANGES[number % len(CHANGES)](image.convert("RGB")).save(copy, quality=60)
        files = tuple(Sample(path, ()) for path in (*eyes, *copies.values()))
        names = finish(audit(Dataset(source, (), files))).photographs
    found = sum(names[eye] == names[copy] for eye, copy in copies.items())
    return found, len(eyes) - len({names[eye] for eye in eyes}), len(eyes)


def speed(count: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    for number in range(count):
        (path := folder / f"class {number % 4}" / f"{number}.jpg").parent.mkdir(exist_ok=True)
        pixels = cv2.resize(rng.integers(60, 200, (56, 56, 3), np.uint8), (224, 224))
        Image.fromarray(pixels).save(path)
    for run in ("first", "again"):
        start, peak = time.perf_counter(), 0
        for progress in audit(open_dataset(folder)):
            if progress.done % 256 == 0:
                peak = max(peak, psutil.Process().memory_info().rss)
        print(f"{run}: {time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as home, TemporaryDirectory() as images:
        os.environ["EYEDX_HOME"] = home
        if sys.argv[1] == "speed":
            speed(int(sys.argv[2]), Path(images))
        else:
            for data in sys.argv[2:]:
                found, merged, eyes = planted_copies(Path(data))
                print(f"{data}: {found} of {PLANTED} copies found, {merged} of {eyes} eyes merged")
