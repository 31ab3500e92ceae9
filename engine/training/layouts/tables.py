"""A table with a row per image, or per pair of images."""

import os
import re
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

from engine.errors import DataError
from engine.imaging.identity import identify
from engine.imaging.names import EYES
from engine.scoring.results import NO_FINDING
from engine.training.dataset import NOT_GRADED, Dataset, Sample, name_key
from engine.training.editing import combine
from engine.training.layouts.columns import Columns, guess_columns, is_yes_or_no
from engine.training.layouts.locating import Locator
from engine.training.layouts.sheets import TABLE_SUFFIXES, Sheet, read_sheet
from engine.training.layouts.words import ANSWERS, SPLIT_WORDS, class_names, targets_for


def find_tables(path: Path, columns: Columns | None = None) -> list[Path]:
    """The table that `path` is or holds; several only if each is named for its split."""
    if not path.is_dir():
        return [path]
    tables = [
        file
        for file in sorted(path.glob("*"))
        if file.suffix.lower() in TABLE_SUFFIXES and not file.name.startswith(("~$", "."))
    ]
    if named := [table for table in tables if table.stem.lower() == "labels"]:
        tables = named
    elif any(child.is_dir() for child in path.glob("*")) or len(tables) > 1:
        tables = [table for table in tables if _holds_labels(table, columns)]
    splits = {_split_in_name(table) for table in tables} - {""}
    if len(tables) > max(1, len(splits)):
        names = ", ".join(table.name for table in tables)
        raise DataError(f"{path} holds several tables ({names}). Choose the one to use.")
    return tables


def open_tables(source: Path, tables: list[Path], columns: Columns | None) -> Dataset:
    parts = [
        _Table(read_sheet(table), columns, _split_in_name(table) if len(tables) > 1 else "").open()
        for table in tables
    ]
    return replace(combine(parts, same_patients=True), source=source)


def _holds_labels(table: Path, given: Columns | None) -> bool:
    with suppress(DataError):
        columns = guess_columns(read_sheet(table), given)
        return bool(columns.path and (columns.label or columns.findings))
    return False


def _split_in_name(table: Path) -> str:
    return next((SPLIT_WORDS[w] for w in name_key(table.stem).split("_") if w in SPLIT_WORDS), "")


class _Table:
    def __init__(self, sheet: Sheet, given: Columns | None, split: str) -> None:
        self.sheet, self.split = sheet, split
        self.columns = guess_columns(sheet, given)
        self.locator = Locator(sheet.path.parent)
        if not self.columns.path:
            raise DataError(
                f'{sheet.path} has no column of image names. Head one "path", or choose among: '
                f"{', '.join(sheet.headers)}."
            )
        cells = sheet.values(self.columns.label) if self.columns.label else []
        listed = any(len(_names(cell)) > 1 or cell == NO_FINDING for cell in cells)
        classes = class_names(name for cell in cells for name in _names(cell) if name != NO_FINDING)
        self.labels = self.columns.findings or classes
        self.multi_label = bool(self.columns.findings) or listed

    def open(self) -> Dataset:
        samples, photos, scans = [], [], []
        for number in self.sheet.rows:
            photo, scan = self.file(number, self.columns.path), self.file(number, self.columns.scan)
            if photo and (scan or not self.columns.scan):
                samples.append(self.sample(number, photo, scan))
            elif photo:
                photos.append(self.sample(number, photo))
            elif scan:
                scans.append(self.sample(number, scan))
        if not any(os.path.isfile(s.path) for s in samples + photos + scans):  # noqa: PTH113
            raise DataError(
                f'{self.sheet.path}: none of the images in column "{self.columns.path}" was found. '
                "Put the table in the folder that holds them, or choose another column."
            )
        return Dataset(
            self.sheet.path,
            self.labels,
            tuple(samples),
            self.multi_label,
            lone_photos=tuple(photos),
            lone_scans=tuple(scans),
            notes=self.notes(),
        )

    def notes(self) -> tuple[str, ...]:
        used = {*astuple(self.columns), *(self.columns.findings or ())}
        unused = [h for h in self.sheet.headers if h not in used and is_yes_or_no(self.sheet, h)]
        return (f"These 0/1 columns are not read as findings: {', '.join(unused)}.",) * bool(unused)

    def cell(self, number: int, header: str | None) -> str:
        return self.sheet.rows[number][header] if header else ""

    def refusal(self, number: int, header: str | None, problem: str) -> DataError:
        cell = self.cell(number, header)
        return DataError(f'{self.sheet.path}, row {number}, column "{header}": "{cell}" {problem}')

    def file(self, number: int, header: str | None) -> Path | None:
        """A file that is missing keeps its row, so that the audit reports it."""
        if not (cell := self.cell(number, header)):
            return None
        found = self.locator.candidates(cell)
        if len(found) > 1 and self.columns.scan:
            folder = "oct" if header == self.columns.scan else "cfp"
            found = [path for path in found if folder in map(name_key, path.parts)] or found
        if len(found) > 1:
            problem = f"could be {found[0]} or {found[1]}. Give its folder and extension."
            raise self.refusal(number, header, problem)
        return found[0] if found else self.sheet.path.parent / cell

    def sample(self, number: int, path: Path, scan: Path | None = None) -> Sample:
        split = name_key(self.cell(number, self.columns.split))
        if split and split not in SPLIT_WORDS:
            raise self.refusal(number, self.columns.split, "is no split. Use train, val or test.")
        patient = self.cell(number, self.columns.patient)
        eye = EYES.get(name_key(self.cell(number, self.columns.eye)).replace("_", ""), "")
        if not patient:
            identity = identify(path)
            patient, eye = identity.patient, eye or identity.eye
        targets = self.targets(number)
        return Sample(path, targets, scan, patient, eye, SPLIT_WORDS.get(split, self.split))

    def targets(self, number: int) -> tuple[float, ...]:
        if not self.columns.findings:
            return targets_for(_names(self.cell(number, self.columns.label)), self.labels)
        answers = [self.cell(number, header).casefold() for header in self.labels]
        for header, answer in zip(self.labels, answers, strict=True):
            if answer and answer not in ANSWERS:
                problem = "is not 0 or 1. Correct it, or leave it empty if it was not graded."
                raise self.refusal(number, header, problem)
        return tuple(ANSWERS.get(answer, NOT_GRADED) for answer in answers)


def _names(cell: str) -> list[str]:
    """The findings that a label cell lists, as in "glaucoma;cataract"."""
    return [name.strip() for name in re.split(r"[;|]", cell) if name.strip()]
