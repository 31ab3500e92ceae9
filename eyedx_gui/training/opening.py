"""Opening data for the first step, and what to say of it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from engine.errors import DataError
from engine.models.vocabulary import is_healthy
from engine.records.entries import Entry
from engine.records.table import write_training_table
from engine.storage import home
from engine.text import counted
from engine.training.dataset import Dataset
from engine.training.layouts import Sheet, aihub, find_tables, read_sheet
from engine.training.plan import Source

MOST_CLASSES = 50
NO_HEALTHY = (
    "No class is named healthy or normal. A model always names one of its classes, "
    "so without one it will find a disease in every eye."
)


@dataclass(frozen=True)
class Opened:
    """A table that does not open as data still has its sheet, so that columns can be chosen."""

    dataset: Dataset | None = None
    sheet: Sheet | None = None
    problem: str = ""


def summary(dataset: Dataset) -> str:
    patients = len({sample.patient for sample in dataset.all_samples} - {""})
    lone = len(dataset.lone_photos) + len(dataset.lone_scans)
    parts = (
        counted(len(dataset.samples), "pair" if dataset.paired else "image"),
        f"{counted(lone, 'image')} with no partner" if lone else "",
        counted(patients, "patient") if patients else "no patient numbers found",
    )
    return " · ".join(filter(None, parts))


def notes(dataset: Dataset, task: str) -> tuple[str, ...]:
    fine = task == "other" or dataset.multi_label or any(map(is_healthy, dataset.labels))
    return dataset.notes if fine else (NO_HEALTHY, *dataset.notes)


def is_aihub(dataset: Dataset) -> bool:
    return aihub.recognises([sample.path for sample in dataset.samples[:1]])


def suited(dataset: Dataset, task: str) -> Dataset:
    if task == "pairs" and not dataset.paired:
        raise DataError(f"{dataset.source} holds no pairs. Choose other data, or another task.")
    return dataset


def read(source: Source) -> Opened:
    sheet = None
    try:
        if source.path.exists() and (tables := find_tables(source.path, source.columns)):
            sheet = read_sheet(tables[0])
        dataset = source.open()
    except DataError as error:
        return Opened(None, sheet, str(error))
    advice = "Choose the column of labels." if sheet else "Put each class in a folder of its own."
    if not dataset.labels:
        return Opened(None, sheet, f"The images of {source.path} have no labels. {advice}")
    if len(dataset.labels) > MOST_CLASSES:
        problem = f"{source.path} has {len(dataset.labels):,} classes; the most is {MOST_CLASSES}."
        return Opened(None, sheet, f"{problem} {advice}")
    return Opened(dataset, sheet)


def write_reviewed(entries: list[Entry]) -> list[Path]:
    folder = home("training") / "reviewed"
    shutil.rmtree(folder, ignore_errors=True)
    return write_training_table(entries, folder / "reviewed.csv")
