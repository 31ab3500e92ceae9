"""How many real and spoilt photos the gate refuses: python -m benchmarks.quality_gate DATA"""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.safety import rows
from benchmarks.spoiling import SPOILERS, spoil
from engine.imaging.pixels import Pixels
from engine.imaging.quality import assess, is_monochrome
from engine.imaging.reading import read_image

SPOILT_EACH_WAY = 60  # every other one also gets sensor noise


def report(title: str, photos: Iterable[Pixels]) -> None:
    refused, monochrome, seconds = [], 0, 0.0
    for photo in photos:
        start = time.process_time()
        refused.append(assess(photo) is not None)
        seconds += time.process_time() - start
        monochrome += is_monochrome(photo)
    print(
        f"{title:28} refused {sum(refused):4} of {len(refused):4} ({np.mean(refused):6.1%}), "
        f"{monochrome} called monochrome, {1000 * seconds / len(refused):.1f} ms each"
    )


def main(data: Path) -> None:
    clear = rows(data / "odir", split="test", cataract="0")
    real = {
        "rahim": rows(data / "rahim"),
        "idrid test": rows(data / "idrid", split="test"),
        "odir test, no cataract": clear,
        "odir test, cataract": rows(data / "odir", split="test", cataract="1"),
    }
    for grade in ("good", "usable", "reject"):
        real[f"EyeQ {grade}"] = rows(data / "edc", eyeq_quality=grade)
    for title, files in real.items():
        report(title, (read_image(path, 448) for path in files))

    random = np.random.default_rng(0)
    for way in SPOILERS:
        chosen = enumerate(random.choice(len(clear), SPOILT_EACH_WAY, replace=False))
        spoilt = (spoil(read_image(clear[at], 448), way, random, n % 2 == 1) for n, at in chosen)
        report(f"odir test, {way}", spoilt)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
