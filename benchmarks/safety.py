"""What the built-in models turn away, and where their maps point, through the whole scoring path.

python -m benchmarks.safety DATA [wrong_type spoiled maps volumes glaucoma dusty left_out]
"""

import csv
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from benchmarks.spoiling import SPOILERS, spoil
from engine.imaging.augmentation import dust
from engine.imaging.cases import Case
from engine.imaging.reading import read_image
from engine.models.library import Library
from engine.scoring import routing
from engine.scoring.decision import decide_volume
from engine.scoring.predictor import SMALLEST_DECODE
from engine.scoring.recognition import recognise
from engine.scoring.results import NO_FINDING, Result, Status
from engine.scoring.runtime import Runtime
from engine.scoring.scorer import Scorer


def rows(folder: Path, column: str = "path", **wanted: str) -> list[Path]:
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        return [
            folder / row[column] for row in csv.DictReader(file) if wanted.items() <= row.items()
        ]


def scored(paths: Iterable[Path], scorer: Scorer | None = None) -> list[Result]:
    return list((scorer or Scorer()).score(map(Case, paths)))


def wrong_type(data: Path) -> Iterator[str]:
    runtime, models = Runtime(), [Library().get(name) for name in ("fundus", "macula")]
    for name in "not_eye", "external_eye", "kermany", "octid", "rahim", "idrid":
        paths, taken = rows(data / name, split="test"), Counter[str]()
        for path in paths:
            look = recognise(read_image(path, SMALLEST_DECODE), runtime)
            looks = {"scan" if look.kind == "oct" else "photo": look}
            taken.update(model.name for model in models if routing.takes(model, looks))
        yield f"{name}: of {len(paths)}, fundus takes {taken['fundus']}, macula {taken['macula']}"


def spoiled(data: Path) -> Iterator[str]:
    random, sources = np.random.default_rng(0), rows(data / "odir", split="test")
    with TemporaryDirectory() as scratch:
        for number, way in enumerate([*SPOILERS] * 7):
            photo = spoil(read_image(sources[8 * number]), way, random, noisy=number % 3 == 0)
            Image.fromarray(photo).save(Path(scratch, f"{number}.png"))
        results = scored(Path(scratch).iterdir())
    clear = sum(result.prediction == (NO_FINDING,) for result in results)
    yield f"Spoiled: {dict(Counter(r.status.value for r in results))}, {clear} called no_finding"


def maps(data: Path) -> Iterator[str]:
    scorer, hits = Scorer(), []
    photos, masks = (rows(data / "idrid_lesions", column) for column in ("path", "mask"))
    for result, mask in zip(scorer.score(map(Case, photos)), masks, strict=True):
        outside = (read_image(mask)[..., 0] == 0).astype(np.uint8)
        distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        (found,) = scorer.explain(result, ["diabetic_retinopathy"])
        hottest = cv2.resize(found.heat, outside.shape[::-1]).argmax()
        hits.append(distance.flat[hottest] <= 0.025 * len(outside))
    yield f"Hottest point at a lesion: {sum(hits)} of {len(hits)}"


def volumes(data: Path) -> Iterator[str]:
    """Stacks drawn from single scans of many patients, since the sets hold no whole volumes."""
    random, model = np.random.default_rng(0), Library().get("macula")

    def scans(*labels: str) -> list[np.ndarray]:
        paths = [
            path for each in labels for path in rows(data / "kermany", split="test", label=each)
        ]
        return [np.array([*result.probabilities.values()]) for result in scored(paths)]

    healthy, diseased = scans("normal"), scans("drusen", "cnv", "dme")
    blank = Result(Case(data), Status.OK)
    for length in 25, 128:

        def alarms(extra: list[np.ndarray], length: int = length) -> bool:
            stack = [healthy[index] for index in random.integers(len(healthy), size=length)]
            return decide_volume(blank, model, stack + extra).abnormal

        yield (
            f"{length} slices: {sum(alarms([]) for _ in range(100))} of 100 healthy stacks alarm; "
            f"{sum(alarms([scan]) for scan in diseased)} of {len(diseased)} with one diseased do"
        )


def glaucoma(data: Path) -> Iterator[str]:
    results = scored(rows(data / "edc", source="retina", label="glaucoma"))
    graded = [result for result in results if result.status is Status.OK]
    found = sum("glaucoma" in result.prediction for result in graded)
    yield f"Glaucoma from another source: {found} found, of {len(graded)} graded, of {len(results)}"


def retinopathy_in(results: list[Result]) -> str:
    graded = [result for result in results if result.status is Status.OK]
    alarms = sum(bool({"diabetic_retinopathy", "referable_dr"} & set(r.prediction)) for r in graded)
    return f"{alarms} of {len(graded)} graded are called retinopathy"


def dusty(data: Path) -> Iterator[str]:
    random = np.random.default_rng(0)
    clean = rows(data / "odir", split="val", keywords="normal fundus")[::6]
    with TemporaryDirectory() as scratch:
        for path in clean:
            Image.fromarray(dust(read_image(path), random)).save(Path(scratch, f"{path.stem}.png"))
        yield f"Healthy eyes: {retinopathy_in(scored(clean))}"
        yield f"The same under dust: {retinopathy_in(scored(Path(scratch).iterdir()))}"


def left_out(data: Path) -> Iterator[str]:
    """A camera that `fundus` is not trained on, and that is no test set."""
    photos = dict.fromkeys(rows(data / "tvhl_pairs", "cfp", split="train", label="no_dr"))
    yield f"Eyes without retinopathy, from a left-out source: {retinopathy_in(scored(photos))}"


if __name__ == "__main__":
    checks = {
        check.__name__: check
        for check in (wrong_type, spoiled, maps, volumes, glaucoma, dusty, left_out)
    }
    for name in sys.argv[2:] or checks:
        for line in checks[name](Path(sys.argv[1])):
            print(line, flush=True)
