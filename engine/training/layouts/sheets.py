"""Tables as spreadsheets save them, to rows of text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engine.errors import DataError
from engine.imaging.formats import SUFFIXES
from engine.training.dataset import name_key

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—", "?"}
_TOTALS = {"total", "totals", "total:", "grand total", "sum"}
_WHOLE_NUMBER = re.compile(r"(\d+)([.,]00?)?")
_TOP = 30  # rows that are enough to tell the delimiter and the header


@dataclass(frozen=True)
class Sheet:
    path: Path
    headers: tuple[str, ...]
    rows: dict[int, dict[str, str]]  # by the spreadsheet's row number, then by header

    def values(self, header: str) -> list[str]:
        """The cells of a column that are filled in."""
        return [row[header] for row in self.rows.values() if row[header]]


def read_sheet(path: Path) -> Sheet:
    """Read a CSV file, or the first sheet of a workbook, passing over titles and empty rows."""
    if path.suffix.lower() not in (*TABLE_SUFFIXES, ".txt"):
        raise DataError(f"{path} is not a table. Choose a folder, or a CSV or xlsx file.")
    is_text = path.suffix.lower() != ".xlsx"
    try:
        cells = _read_csv(path) if is_text else _read_workbook(path)
    except UnicodeDecodeError as error:
        raise DataError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from error
    except (OSError, csv.Error, zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise DataError(
            f"{path} cannot be read ({error}). Save it again as CSV or xlsx."
        ) from error
    rows = {number: row for number, row in enumerate(cells, 1) if any(row)}
    if len(rows) < 2:
        raise DataError(f"{path} has no rows. It needs a row of headers, then a row per image.")
    top = _header_row(rows)
    if any(map(names_an_image, rows[top])):
        raise DataError(f'{path} has no row of headers. Add one, such as "path,label".')
    for number, row in rows.items():
        if number > top and is_text and any(row[len(rows[top]) :]):
            raise DataError(
                f"{path}: row {number} has more cells than there are headers. "
                "Put quotation marks round any cell that holds the separator."
            )
    headers = _distinct(rows[top])
    blank = dict.fromkeys(headers, "")
    return Sheet(
        path,
        headers,
        {
            number: blank | dict(zip(headers, map(_cleaned, row), strict=False))
            for number, row in rows.items()
            if number > top and row != rows[top] and row[0].casefold() not in _TOTALS
        },
    )


def names_an_image(cell: str) -> bool:
    return cell.lower().endswith(tuple(SUFFIXES))


def _read_csv(path: Path) -> list[list[str]]:
    text = path.read_text(encoding="utf-8-sig")
    top = text.split("\n", _TOP)[:_TOP]
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in top))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    return [_texts(row) for row in reader]


def _read_workbook(path: Path) -> list[list[str]]:
    import openpyxl

    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table
        return [_texts(row) for row in sheet.iter_rows(values_only=True)]


def _texts(cells: Iterable[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _cleaned(cell: str) -> str:
    """Patient 12.0 is patient 12, as pandas writes it in a column that has a gap."""
    if whole := _WHOLE_NUMBER.fullmatch(cell):
        return "".join(str(int(digit)) for digit in whole[1])  # of any script; zeros in front stay
    return "" if cell.casefold() in _BLANKS else cell


def _header_row(rows: dict[int, list[str]]) -> int:
    """The first row about as wide as the table: titles above it fill a cell or two."""
    widths = {number: sum(map(bool, rows[number])) for number in list(rows)[:_TOP]}
    usual = sorted(widths.values())[len(widths) // 2]
    # A header may leave one cell empty, above a column of row numbers.
    enough = usual - 1 if usual > 3 else min(usual, 2)
    return next(number for number, width in widths.items() if width >= enough)


def _distinct(cells: list[str]) -> tuple[str, ...]:
    """Name empty and repeated headers by their place, so that no column hides another."""
    headers: dict[str, str] = {}
    for place, cell in enumerate(cells, 1):
        header = cell if cell and name_key(cell) not in headers else f"{cell} (column {place})"
        headers[name_key(header)] = header.strip()
    return tuple(headers.values())
