"""Scoring, explaining and training, each against its baseline in the same run.

python -m benchmarks.speed DATA [--photos 200] [--only folder cold ...]
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PIL import Image

from engine.imaging.cases import Case
from engine.models.library import Library
from engine.scoring.predictor import REMEMBERED
from engine.scoring.scorer import Scorer

EYEDX = [sys.executable, "-m", "engine.cli"]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def process_seconds(*command: str | Path) -> float:
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def against(job: str, ours: float, baseline: float) -> str:
    return f"{job}: {ours:.2f} s against {baseline:.2f} s, {baseline / ours:.1f}x"


def distinct_copies(sources: list[Path], count: int, folder: Path) -> None:
    """Each is shifted a little further, so that no cache can have seen its pixels."""
    for number, source in enumerate(islice(cycle(sources), count)):
        with Image.open(source) as photo:
            shifted = photo.crop((number // len(sources), 0, *photo.size))
            shifted.save(folder / f"{number}.jpg", quality=90)


def folder(data: Path, count: int, precision: str = "float32") -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        distinct_copies(sorted((data / "camera").glob("*.jpg")), count, Path(scratch))
        ours = process_seconds(*EYEDX, "score", scratch, "--device", "cpu")
        plain = process_seconds(sys.executable, "-m", "benchmarks.plain", scratch, precision)
    yield against(f"{count} camera-size photos, baseline in {precision}", ours, plain)


def folder_bf16(data: Path, count: int) -> Iterator[str]:
    return folder(data, count, "bfloat16")


def cold(data: Path, count: int) -> Iterator[str]:
    photo = data / "camera" / "IDRiD_050.jpg"
    ours = min(process_seconds(*EYEDX, "score", photo) for _ in range(3))
    plain = min(process_seconds(sys.executable, "-c", "import torch, timm") for _ in range(3))
    yield against("One photo from a cold process", ours, plain)


def overlay(data: Path, count: int) -> Iterator[str]:
    import torch
    from pytorch_grad_cam import GradCAM

    from engine.models.building import trained_network

    model, paths = Library().get("fundus"), sorted((data / "camera").glob("*.jpg"))
    network, scorer = trained_network(model).requires_grad_(True), Scorer(model, "cpu")
    (encoder,), (branch,) = network.branches, model.branches
    layers = [encoder.get_submodule(encoder.cam_layer)]

    def plain(path: Path) -> None:
        photo = np.array(Image.open(path).convert("RGB"))
        with GradCAM(torch.nn.Sequential(encoder, network.head), layers, encoder.as_grid) as cam:
            cam(torch.tensor(branch.preparation(photo))[None], [lambda scores: scores[0]])

    def ours(scorer: Scorer) -> float:
        return np.median(
            [seconds(lambda r=r: scorer.explain(r, model.labels[:1])) for r in results]
        )

    results = list(scorer.score(map(Case, paths)))
    baseline = np.median([seconds(lambda path=path: plain(path)) for path in paths])
    yield against("Overlay of a case just scored", ours(scorer), baseline)
    yield against("Overlay of a case scored long ago", ours(Scorer(model, "cpu")), baseline)


def training(data: Path, count: int) -> Iterator[str]:
    import torch

    from engine.models.building import new_network
    from engine.models.recipes import RECIPES
    from engine.training.checkpoint import Checkpoint
    from engine.training.layouts import open_dataset
    from engine.training.loop import Loop

    dataset = open_dataset(data / "odir")
    settings = replace(RECIPES["lora"].settings, kind="fundus", streams="photo", epoch_size=count)
    loop, network = Loop(dataset, settings, "cpu"), new_network(settings, len(dataset.labels))
    optimiser = torch.optim.AdamW(each for each in network.parameters() if each.requires_grad)

    def plain() -> None:
        for rows in loop.training.order(0):
            batch = loop.training.batch(rows)
            logits, _ = network([torch.tensor(batch.images[0])], torch.tensor(batch.present))
            optimiser.zero_grad()
            loop.loss.classification(logits, torch.tensor(batch.targets)).backward()
            optimiser.step()

    def ours() -> None:
        with TemporaryDirectory() as scratch:
            job = loop.run(Checkpoint(Path(scratch, "network.pt"), dataset, settings))
            next(progress for progress in job if progress.done == len(loop.training))
            job.close()

    plain()  # whichever goes first pays for torch's warming up
    yield against(f"A lora epoch of {count} photos", seconds(ours), seconds(plain))


def memory(data: Path, count: int) -> Iterator[str]:
    """A few photos over and over. Each is read and checked anew; only its encoding is recalled."""
    sources = sorted((data / "odir" / "images").iterdir())[: REMEMBERED // 2]
    for number in count, 10 * count:
        with TemporaryDirectory() as scratch:
            for index, source in enumerate(islice(cycle(sources), number)):
                shutil.copyfile(source, Path(scratch, f"{index}.jpg"))
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process, peak = psutil.Popen([*EYEDX, "score", scratch], **quiet), 0
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
        yield f"Peak memory while scoring {number:,} photos: {peak / 1e6:.0f} MB"


def main() -> None:
    every = folder, folder_bf16, cold, overlay, training, memory
    jobs: dict[str, Callable[[Path, int], Iterator[str]]] = {job.__name__: job for job in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    process_seconds(*EYEDX, "score", arguments.data / "camera" / "IDRiD_025.jpg")  # compiles, once
    for name in arguments.only:
        for line in jobs[name](arguments.data, arguments.photos):
            print(line, flush=True)


if __name__ == "__main__":
    main()
