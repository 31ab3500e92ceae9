"""Train the built-in `fundus` model in stages, into a folder. It resumes if it is run again.

python packaging/builtin/fundus.py DATA FOLDER
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from engine.cli.progress import run
from engine.models.model import Model
from engine.models.recipes import RECIPES
from engine.models.vocabulary import SIGHT_THREATENING
from engine.training.calibrating import choose_threshold
from engine.training.dataset import Dataset, Sample
from engine.training.editing import combine
from engine.training.layouts import open_dataset
from engine.training.predictions import predict
from engine.training.trainer import prepare, train

BASE = replace(
    RECIPES["lora"].settings, kind="fundus", augmentation="cameras", frozen_blocks=3, lora_rank=16
)
SMALL = replace(BASE, size=224, learning_rate=6e-4, epochs=2, epoch_size=3520)
LARGE = replace(
    BASE, size=392, learning_rate=4e-4, epochs=1, epoch_size=3200, oversample=0.35, seed=1
)
EVEN = replace(LARGE, learning_rate=3.5e-4, seed=2)
DUSTY = replace(EVEN, augmentation="dusty", learning_rate=3e-4, epoch_size=2080, seed=3)
REPEATS = 8
LEAST_LIKELY = 0.1  # the lowest threshold, except for what threatens sight


def from_idrid(sample: Sample) -> bool:
    return sample.path.name.startswith("IDRiD")


def evened(dataset: Dataset) -> Dataset:
    """Most IDRiD eyes are referable and most of ODIR's are not, so a model learns that IDRiD's
    camera means disease. Repeating IDRiD's other eyes takes that clue away.

    A third of IDRiD moves to validation, so that thresholds are chosen on two cameras.
    """
    held = set(sorted({s.group for s in filter(from_idrid, dataset.part("train").samples)})[::3])
    dataset = dataset.changed(lambda s: replace(s, split="val") if s.group in held else s)
    referable = dataset.labels.index("referable_dr")
    idrid = filter(from_idrid, dataset.part("train").samples)
    others = tuple(sample for sample in idrid if sample.targets[referable] == 0)
    return replace(dataset, samples=dataset.samples + others * (REPEATS - 1))


def thresholds(validation: Dataset, probabilities: NDArray) -> Iterator[tuple[str, float]]:
    """Midway, in log-odds, between those that each camera would choose alone."""
    idrid = np.array([from_idrid(sample) for sample in validation.samples])
    columns = zip(validation.labels, probabilities.T, validation.targets().T, strict=True)
    for label, chances, truth in columns:
        graded = [camera for camera in (idrid, ~idrid) if (truth[camera] == 1).any()]
        each = [choose_threshold(chances[camera], truth[camera]) for camera in graded]
        midway = round(float(expit(logit(each).mean())), 3)
        yield label, midway if label in SIGHT_THREATENING else max(midway, LEAST_LIKELY)


def main(data: Path, folder: Path) -> None:
    both = run(prepare(combine([open_dataset(data / "odir"), open_dataset(data / "idrid")]), BASE))
    even, start = evened(both), ""
    for name, dataset, settings in (
        ("224", both, SMALL),
        ("392", both, LARGE),
        ("even", even, EVEN),
        ("dusty", even, DUSTY),
    ):
        out = folder / f"fundus-{name}.eyedx"
        if not out.exists():
            run(train(dataset, replace(settings, start_from=start), out, resume=True))
        start = str(out)
    model, validation = Model.load(out), even.part("val")
    chosen = thresholds(validation, run(predict(model, validation)).probabilities)
    replace(model, thresholds=dict(chosen)).save(folder / "fundus.eyedx")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
