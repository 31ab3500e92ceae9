"""The papers' experiments, shortened to what two CPU cores allow. It resumes if it is run again.

python -m benchmarks.reproduction DATA FOLDER [EXPERIMENT...]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from engine.cli.progress import run
from engine.models.model import Model
from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.training.audit import Audit, audit
from engine.training.dataset import Dataset
from engine.training.evaluation import evaluate
from engine.training.evaluation.intervals import proportion
from engine.training.layouts import open_dataset
from engine.training.splits import split
from engine.training.trainer import train

Trial = tuple[str, str, Settings]  # its name, the data set, and the settings


def under_both_splits(name: str, settings: Settings) -> Iterator[Trial]:
    yield f"{name}-by-image", "edc", replace(settings, split_by_image=True)
    yield f"{name}-leak-free", "edc", settings


def stack() -> Iterator[Trial]:
    settings = replace(RECIPES["mst-eds"].settings, tuning="frozen", size=128)
    yield from under_both_splits("stack", settings)


def tuned_stack() -> Iterator[Trial]:
    settings = replace(RECIPES["mst-eds"].settings, epochs=5, schedule="cosine")
    yield "tuned-stack-by-image", "edc", replace(settings, split_by_image=True)


def adapted_stack() -> Iterator[Trial]:
    ours = replace(RECIPES["lora"].settings, head="stack", backbone="dinov2-s+swin-t+convnext-t")
    plain = replace(ours, photo_filter="none", oversample=0.0, val_share=0.1)
    settings = replace(plain, lora_rank=16, hard_examples=0.5, epochs=8)
    yield "adapted-stack-by-image", "edc", replace(settings, split_by_image=True)


def lora() -> Iterator[Trial]:
    settings = replace(RECIPES["lora"].settings, val_share=0.1)
    yield from under_both_splits("lora", settings)


def rht() -> Iterator[Trial]:
    settings = replace(RECIPES["rht-net"].settings, size=48, epochs=2, learning_rate=1e-4)
    yield from under_both_splits("rht-net", settings)


def streams() -> Iterator[Trial]:
    for seed in range(3):
        for recipe in "vit", "dual-fourier", "dual-wavelet":
            small = replace(RECIPES[recipe].settings, backbone="deit-s", size=96, depth=6)
            settings = replace(small, frozen_blocks=4, epochs=2, learning_rate=5e-4, seed=seed)
            yield f"{recipe}-{seed}", "external_eye", settings


def pairs() -> Iterator[Trial]:
    full = replace(RECIPES["lora-dcca"].settings, size=112, depth=6, epochs=4)
    neither = replace(full, tuning="frozen", dcca_weight=0)
    yield "photo-only", "tvhl_pairs", replace(neither, streams="photo")
    yield "scan-only", "tvhl_pairs", replace(neither, streams="scan")
    yield "both", "tvhl_pairs", neither
    yield "both-lora", "tvhl_pairs", replace(full, dcca_weight=0)
    yield "both-dcca", "tvhl_pairs", replace(full, tuning="frozen")
    yield "both-lora-dcca", "tvhl_pairs", full


@cache
def audited(folder: Path) -> tuple[Dataset, Audit]:
    dataset = open_dataset(folder)
    return dataset, run(audit(dataset))


def report(name: str, data: Path, settings: Settings, out: Path) -> Iterator[str]:
    dataset = split(*audited(data), settings.fractions, settings.seed, settings.split_by_image)
    model = Model.load(out) if out.exists() else run(train(dataset, settings, out, resume=True))
    evaluation = run(evaluate(model, dataset))
    metrics, answers = evaluation.metrics, evaluation.answers
    figures = {"accuracy": metrics.accuracy, "F1": metrics.macro_f1, "AUROC": metrics.macro_auroc}
    photographs = audited(data)[1].photographs
    learned = {photographs[sample.path] for sample in dataset.part("train").samples}
    new = np.array([photographs[sample.path] not in learned for sample in evaluation.samples])
    figures["accuracy on those with none"] = proportion(answers.correct[new], answers.groups[new])
    yield f"{name}, {metrics.cases} test cases, {(~new).sum()} with a copy in training"
    for measure, each in (*figures.items(), *((f.measure, f) for f in model.card.figures)):
        if each:
            yield f"  {measure}: {each.value:.3f} ({each.low:.3f} to {each.high:.3f})"


def main(data: Path, folder: Path, names: list[str]) -> None:
    every = stack, tuned_stack, adapted_stack, lora, rht, streams, pairs
    experiments = {each.__name__: each for each in every}
    for experiment in names or experiments:
        for name, source, settings in experiments[experiment]():
            lines = report(name, data / source, settings, folder / f"{name}.eyedx")
            print(*lines, sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
