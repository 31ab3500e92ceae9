"""Measure a trained built-in model on held-out and external data, and ship it with its card.

python packaging/builtin/cards.py DATA fundus|macula TRAINED.eyedx
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engine.cli.evaluate import figures
from engine.cli.progress import run
from engine.models.card import Card, Figure
from engine.models.model import Model
from engine.storage import ASSETS
from engine.training.dataset import Dataset
from engine.training.editing import rename
from engine.training.evaluation import evaluate
from engine.training.layouts import open_dataset

ODIR = (
    "ODIR-2019 (Peking University and Shanggong Medical; Li et al., arXiv:2102.07978; "
    "no licence stated)"
)
IDRID = "IDRiD (Porwal et al.; CC BY 4.0)"
BACKBONE = "The backbone is DINOv2-S with registers (Meta AI; Apache-2.0)."

CARDS = {
    "fundus": Card(
        intended_use=(
            "Sorting adults' colour fundus photos of the posterior pole for a clinician's review. "
            "It gives a probability for each of seven findings, for any other abnormality, and "
            "for referable diabetic retinopathy (moderate or worse). An eye can have several."
        ),
        training_data=(
            f"The training parts of {ODIR} and {IDRID}. Calibration and thresholds come from "
            f"ODIR's validation patients and a third of IDRiD's training part. {BACKBONE}"
        ),
        limits=(
            "No finding does not mean a healthy eye: the thresholds miss some of every finding, "
            "and it knows only what its training sets name. Glaucoma is judged from the photo "
            "alone. Hypertensive retinopathy and other abnormalities are its weakest findings. "
            "Scores can shift with the camera: on some it raises many false alarms of retinopathy, "
            "and it missed most glaucoma from another source. They are calibrated for ODIR's mix "
            "of disease. Check them on your own photos. It was "
            "trained on patients from China and India, and "
            "has not been tested on children, animals, or wide-field photos."
        ),
        author="EyeDx",
    ),
    "macula": Card(
        intended_use=(
            "Sorting macular OCT for a clinician's review, as normal, dry AMD, wet AMD or diabetic "
            "macular oedema. It takes a B-scan or a whole volume, with or without a colour fundus "
            "photo of the same eye."
        ),
        training_data=(
            "Scans from the training part of Kermany et al. (Cell 2018; reported as CC BY 4.0), "
            "whose drusen and CNV stand in for dry and wet AMD. They were paired by class with "
            f"other people's photos from {ODIR} and {IDRID}. Same-eye pairs from Hughes Cano, "
            f"Olivares Pinto and Thebault (no licence stated; citation asked). {BACKBONE}"
        ),
        limits=(
            "It does not know PCV. Normal means none of its three diseases, not a healthy macula: "
            "any other disease is given one of its four names. AMD was never tested on same-eye "
            "pairs. Kermany's scans are clear-cut, so their figures flatter. Volumes were checked "
            "only as stacks put together from single scans, and scans get no quality check."
        ),
        author="EyeDx",
    ),
}

Trial = tuple[str, Dataset, dict[str, str]]  # what it is called, the data, and renamed outputs


def fundus_trials(data: Path) -> Iterator[Trial]:
    yield "ODIR test patients", open_dataset(data / "odir"), {}
    yield "IDRiD test photos", open_dataset(data / "idrid"), {}
    yield "External: Rahim 2025, another country and camera", open_dataset(data / "rahim"), {}


def macula_trials(data: Path) -> Iterator[Trial]:
    kermany = rename(open_dataset(data / "kermany"), {"drusen": "dry_amd", "cnv": "wet_amd"})
    yield "Kermany test patients, scans alone", kermany, {}
    pairs = open_dataset(data / "tvhl_pairs")
    yield "Same-eye test pairs", rename(pairs, {"no_dr": "normal", "dr_without_dme": "normal"}), {}
    either = {"dry_amd": "amd", "wet_amd": "amd"}
    yield "External: OCTID (Gholami et al.), another device", open_dataset(data / "octid"), either


def main(data: Path, name: str, trained: Path) -> None:
    model = Model.load(trained)
    measured: list[Figure] = []
    for title, dataset, outputs in {"fundus": fundus_trials, "macula": macula_trials}[name](data):
        evaluation = run(evaluate(model, dataset, output_names=outputs))
        print(title, figures(evaluation), *evaluation.notes, sep="\n", end="\n\n", flush=True)
        measured += evaluation.card_figures(title)
    card = replace(CARDS[name], figures=tuple(measured))
    half = name == "fundus"  # by `python -m benchmarks.precision`; check again after training
    replace(model, name=name, card=card, half_precision=half).save(
        ASSETS / "models" / f"{name}.eyedx"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
