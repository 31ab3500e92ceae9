"""Train the built-in `macula` model on loose and true pairs. It resumes if it is run again.

python packaging/builtin/macula.py DATA OUT.eyedx [NAME=VALUE...]
"""

import csv
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from engine.cli.data import assignments
from engine.cli.progress import run
from engine.models.recipes import RECIPES
from engine.training.dataset import Dataset, Sample
from engine.training.layouts import open_dataset
from engine.training.trainer import prepare, train

LABELS = ("normal", "dry_amd", "wet_amd", "dme")
STANDS_FOR = {"drusen": "dry_amd", "cnv": "wet_amd", "no_dr": "normal", "dr_without_dme": "normal"}
SETTINGS = replace(
    RECIPES["lora-dcca"].settings,
    kind="fundus",
    depth=10,
    pooling="all",
    skip_corners=True,
    photo_filter="flatten",
    frozen_blocks=3,
    lora_rank=8,
    lora_targets="wide",
    hidden=256,
    shared=4,
    augmentation="cameras",
    scan_augmentation="scanners",
    oversample=0.7,
    loose_pairs=True,
    drop_photo=0.6,
    drop_scan=0,
    dcca_weight=0.1,
    optimiser="adamw",
    learning_rate=8e-4,
    weight_decay=0.01,
    schedule="cosine",
    average_weights=True,
    epochs=2,
    epoch_size=1360,
    patience=0,
)


def one_hot(label: str) -> tuple[float, ...]:
    return tuple(float(each == STANDS_FOR.get(label, label)) for each in LABELS)


def split_and_relabelled(folder: Path) -> tuple[Sample, ...]:
    dataset = run(prepare(open_dataset(folder), SETTINGS))
    return tuple(
        replace(sample, targets=one_hot(dataset.labels[sample.targets.index(1)]))
        for sample in dataset.samples
    )


def photos(folder: Path, label_of: Callable[[dict[str, str]], str | None]) -> list[Sample]:
    """Training photos, to be lent to any scan of their class."""
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row, label_of(row)) for row in csv.DictReader(file) if row["split"] == "train"]
    return [
        Sample(folder / row["path"], one_hot(label), split="train", group=row["path"])
        for row, label in rows
        if label
    ]


def odir_label(row: dict[str, str]) -> str | None:
    if row["amd_type"]:
        return f"{row['amd_type']}_amd"
    # One in twelve, so that diabetic eyes without oedema remain a good part of the normal class.
    clear = row["amd"] == row["referable_dr"] == "0"
    return "normal" if clear and int(row["patient"]) % 12 == 0 else None


def idrid_label(row: dict[str, str]) -> str | None:
    return {"0": "normal", "2": "dme"}.get(row["macular_edema_risk"])


def training_data(data: Path) -> Dataset:
    return Dataset(
        data,
        LABELS,
        split_and_relabelled(data / "tvhl_pairs"),
        lone_photos=(*photos(data / "odir", odir_label), *photos(data / "idrid", idrid_label)),
        lone_scans=split_and_relabelled(data / "kermany"),
    )


if __name__ == "__main__":
    settings = SETTINGS.changed(dict(assignments("A setting", sys.argv[3:])))
    run(train(training_data(Path(sys.argv[1])), settings, Path(sys.argv[2]), resume=True))
