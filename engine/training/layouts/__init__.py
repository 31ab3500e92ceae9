"""Open labelled images as they lie on disk: a table, class folders, or a published set."""

from pathlib import Path

from engine.errors import DataError
from engine.imaging.discovery import discover
from engine.training.dataset import Dataset
from engine.training.layouts import aihub, bangladeshi, mmc_amd
from engine.training.layouts.columns import Columns, guess_columns
from engine.training.layouts.folders import open_folders
from engine.training.layouts.sheets import Sheet, read_sheet
from engine.training.layouts.tables import find_tables, open_tables

__all__ = ["Columns", "Sheet", "find_tables", "guess_columns", "open_dataset", "read_sheet"]


def open_dataset(path: Path, columns: Columns | None = None, all_findings: bool = False) -> Dataset:
    """Open a folder or a table. Images with no labels open too, so that they can be audited.

    `all_findings` reads AI Hub 562 as ten findings, rather than as its paper's five classes.
    """
    path = Path(path).absolute()
    if not path.exists():
        raise DataError(f"{path} does not exist. Choose a folder of images, or a table of labels.")
    if tables := find_tables(path, columns):
        return open_tables(path, tables, columns)
    if columns and columns != Columns():
        raise DataError(f"{path} holds no table with the columns given. Choose the table itself.")
    if lists := mmc_amd.find_lists(path):
        return mmc_amd.open_mmc_amd(path, lists)
    files = discover([path]).files
    if not files:
        raise DataError(f"{path} holds no images. Put the images of each class in a folder in it.")
    if aihub.recognises(files):
        return aihub.open_aihub(path, files, all_findings)
    if bangladeshi.recognises(files):
        return bangladeshi.open_bangladeshi(path, files)
    return open_folders(path, files)
