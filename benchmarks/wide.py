"""Every other job that a user waits for, once each. Commands are timed as whole processes.

python -m benchmarks.wide DATA [quick inputs outputs views recipes]
"""

import csv
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom
from PIL import Image

from benchmarks.speed import EYEDX, distinct_copies, process_seconds, seconds
from engine.models.branches import branches
from engine.models.recipes import RECIPES
from engine.scoring.predictor import encode_frozen
from engine.scoring.runtime import Runtime
from engine.storage import home
from eyedx_gui.review.scenes import Darkroom, Request, View

COUNT = 20
SLICES = 49


def command(title: str, *arguments: str | Path) -> str:
    return f"{title}: {process_seconds(*EYEDX, *arguments):.1f} s"


def camera_photos(data: Path, folder: Path) -> Path:
    folder.mkdir()
    distinct_copies(sorted((data / "camera").glob("*.jpg")), COUNT, folder)
    return folder


def inputs(data: Path, scratch: Path) -> Iterator[str]:
    scans = sorted((data / "kermany").rglob("*.jp*g"))[:SLICES]
    with (data / "tvhl_pairs" / "labels.csv").open(encoding="utf-8") as table:
        eyes = {(row["patient"], row["eye"]): row for row in csv.DictReader(table)}
    pairs = [data / "tvhl_pairs" / row[kind] for row in eyes.values() for kind in ("cfp", "oct")]
    process_seconds(*EYEDX, "score", *pairs[-2:])  # compiles, once
    yield command(f"{COUNT} OCT scans", "score", *scans[:COUNT])
    yield command(f"{COUNT} pairs, and their photos alone", "score", *pairs[: 2 * COUNT])

    first, *others = (Image.open(scan).resize((512, 496)) for scan in scans)
    first.save(scratch / "volume.tif", save_all=True, append_images=others)
    yield command(f"A volume of {SLICES} slices", "score", scratch / "volume.tif")

    for photo in sorted(camera_photos(data, scratch / "dicom").iterdir()):
        dicom = pydicom.Dataset()
        dicom.SOPClassUID = pydicom.uid.OphthalmicPhotography8BitImageStorage
        dicom.set_pixel_data(np.array(Image.open(photo)), "RGB", 8)
        dicom.save_as(photo.with_suffix(".dcm"), enforce_file_format=True)
        photo.unlink()
    yield command(f"{COUNT} uncompressed camera-size DICOM photos", "score", scratch / "dicom")


def outputs(data: Path, scratch: Path) -> Iterator[str]:
    photos = camera_photos(data, scratch / "photos")
    yield command(f"{COUNT} camera-size photos to a table", "score", photos)
    yield command("The same with overlays", "score", photos, "--overlays", scratch / "overlays")
    yield command("The same with a PDF each", "report", photos, "--out", scratch / "reports")


def views(data: Path, scratch: Path) -> Iterator[str]:
    darkroom, photo = Darkroom(), data / "camera" / "IDRiD_050.jpg"
    for view in View:
        request = Request((photo,), "", view, None, (0.05, 0.3) if view is View.FOURIER else None)
        yield f"The {view} view: {1000 * seconds(partial(darkroom.develop, request)):.0f} ms"


def recipes(data: Path, scratch: Path) -> Iterator[str]:
    """Adapters are merged for scoring, so a tuned encoder takes as long as a frozen one."""
    runtime = Runtime("cpu")
    for name, recipe in RECIPES.items():
        streams = recipe.settings.streams.replace("auto", "photo")
        total = 0.0
        for branch in branches(replace(recipe.settings, streams=streams, tuning="frozen")):
            view = np.zeros((branch.preparation.size,) * 2 + (3,), np.uint8)
            total += min(seconds(partial(encode_frozen, branch, view, runtime)) for _ in range(3))
        yield f"The network of {name}: {1000 * total:.0f} ms a case"


def quick(data: Path, scratch: Path) -> Iterator[str]:
    train = "train", data / "kermany", "--recipe", "quick", "--out", scratch / "quick.eyedx"
    yield command("Quick on Kermany, with nothing cached", *train)
    yield command("Again with two classes merged", *train, "--rename", "drusen=cnv")


def main(data: Path, names: list[str]) -> None:
    jobs = {job.__name__: job for job in (quick, inputs, outputs, views, recipes)}
    with TemporaryDirectory() as scratch:
        shutil.copytree(home("backbones"), Path(scratch, "home", "backbones"))
        os.environ["EYEDX_HOME"] = str(Path(scratch, "home"))
        for name in names or jobs:
            for line in jobs[name](data, Path(scratch)):
                print(line, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
