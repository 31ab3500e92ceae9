"""Train the built-in `fundus` model in stages, into a folder. It resumes if it is run again.

python packaging/builtin/fundus.py DATA FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

from engine.cli.progress import run
from engine.models.recipes import RECIPES
from engine.training.dataset import Dataset
from engine.training.editing import combine
from engine.training.layouts import open_dataset
from engine.training.trainer import prepare, train

BASE = replace(
    RECIPES["lora"].settings, kind="fundus", augmentation="cameras", frozen_blocks=3, lora_rank=16
)
SMALL = replace(BASE, size=224, learning_rate=6e-4, epochs=2, epoch_size=3520)
LARGE = replace(
    BASE, size=392, learning_rate=4e-4, epochs=1, epoch_size=3200, oversample=0.35, seed=1
)
EVEN = replace(LARGE, learning_rate=2.5e-4, epoch_size=800, seed=2)
REPEATS = 10


def evened(dataset: Dataset, idrid: Path) -> Dataset:
    """Most IDRiD eyes are referable and most of ODIR's are not, so a model learns that IDRiD's
    camera means disease. Repeating IDRiD's other eyes takes that clue away."""
    referable = dataset.labels.index("referable_dr")
    others = tuple(
        sample
        for sample in dataset.part("train").samples
        if sample.path.resolve().is_relative_to(idrid.resolve()) and sample.targets[referable] == 0
    )
    return replace(dataset, samples=dataset.samples + others * (REPEATS - 1))


def main(data: Path, folder: Path) -> None:
    both = run(prepare(combine([open_dataset(data / "odir"), open_dataset(data / "idrid")]), BASE))
    stages = (
        ("224", both, SMALL),
        ("392", both, LARGE),
        ("even", evened(both, data / "idrid"), EVEN),
    )
    start = ""
    for name, dataset, settings in stages:
        out = folder / f"fundus-{name}.eyedx"
        if not out.exists():
            run(train(dataset, replace(settings, start_from=start), out, resume=True))
        start = str(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
