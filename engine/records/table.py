"""Results and decisions as CSV. The columns of `RESULT_COLUMNS` are a promise to users' scripts."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from engine.errors import DataError, StorageError
from engine.records.anonymity import anonymised
from engine.records.entries import Decision, Entry
from engine.records.filenames import FileNames
from engine.scoring.results import Result, Status
from engine.storage import writing

RESULT_COLUMNS = (
    "path",
    "paired_path",
    "patient",
    "eye",
    "model",
    "status",
    "reason",
    "prediction",
    "uncertain",
)
DECISION_COLUMNS = ("decision", "diagnosis", "note", "reviewer", "decided", "decided_on_model")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
FORMULA_STARTS = ("=", "+", "-", "@")
FOR_EXCEL = "utf-8-sig"  # without the byte order mark, Excel guesses another encoding

Row = dict[str, object]


@contextmanager
def table_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A stream that becomes `path` once it is whole. Only another table is ever replaced."""
    if path.is_dir() or (path.exists() and path.suffix.lower() not in TABLE_SUFFIXES):
        raise StorageError(
            f"{path} exists and is not a table, so it is left alone. Give a name ending in .csv."
        )
    with (
        writing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as stream,
    ):
        yield stream


def write_results(results: Iterable[Result], stream: TextIO, labels: Iterable[str]) -> None:
    """One row for each result as it comes. `labels` are those of every model that may answer."""
    columns = [*RESULT_COLUMNS, *_probability_columns(labels)]
    _write_rows(stream, columns, map(_result_row, results))


def write_entries(entries: Sequence[Entry], path: Path, anonymous: bool = False) -> None:
    """Results with their decisions, for a spreadsheet."""
    labels = (label for entry in entries for label in entry.result.probabilities)
    columns = [*RESULT_COLUMNS, *_probability_columns(labels), *DECISION_COLUMNS]
    rows = (
        _result_row(entry.result) | _decision_row(entry.decision)
        for entry in (anonymised(entries) if anonymous else entries)
    )
    with table_file(path, FOR_EXCEL) as stream:
        _write_rows(stream, columns, rows)


def write_training_table(entries: Iterable[Entry], path: Path) -> list[Path]:
    """The reviewer's labels as a table that training opens. Gives the files written.

    One model learns from one kind of input, so mixed cases make a table for each, beside `path`.
    """
    tables: dict[str, list[tuple[Result, Decision]]] = defaultdict(list)
    for entry in entries:
        result, decision = entry.result, entry.decision
        if decision and decision.labels:
            source = "pairs" if result.case.paired_path else result.kind
            tables[f"{result.model or 'unscored'}-{source}"].append((result, decision))
    if not tables:
        raise DataError("No case has been agreed or corrected yet. Review some, then export them.")
    names, written = FileNames(), []
    for name, reviewed in tables.items():
        own_name = path.with_stem(names.claim(f"{path.stem}-{name}"))
        written.append(path if len(tables) == 1 else own_name)
        rows = list(_training_rows(reviewed))
        with table_file(written[-1], FOR_EXCEL) as stream:
            _write_rows(stream, list(rows[0]), rows)
    return written


def _probability_columns(labels: Iterable[str]) -> list[str]:
    return [f"p_{label}" for label in dict.fromkeys(labels)]


def _result_row(result: Result) -> Row:
    return {
        "path": result.case.path,
        "paired_path": result.case.paired_path,
        "patient": result.case.patient,
        "eye": result.case.eye,
        "model": result.model,
        "status": result.status,
        "reason": result.reason,
        "prediction": ";".join(result.prediction),
        "uncertain": int(result.uncertain and result.status is Status.OK),
        **{f"p_{label}": f"{value:.4f}" for label, value in result.probabilities.items()},
    }


def _decision_row(decision: Decision | None) -> Row:
    if not decision:
        return {}
    return {
        "decision": decision.verdict,
        "diagnosis": ";".join(decision.labels),
        "note": decision.note,
        "reviewer": decision.reviewer,
        "decided": decision.time.isoformat(timespec="seconds"),
        "decided_on_model": decision.model_id,
    }


def _training_rows(reviewed: Sequence[tuple[Result, Decision]]) -> Iterator[Row]:
    """A 0/1 column for each finding or, where the model chooses one class, a `label` column."""
    findings = dict.fromkeys(label for result, _ in reviewed for label in result.thresholds)
    for result, decision in reviewed:
        case = result.case
        row: Row = {"path": case.path.absolute()}
        if case.paired_path:
            row = {"cfp": case.path.absolute(), "oct": case.paired_path.absolute()}
        truth: Row = {finding: int(finding in decision.labels) for finding in findings}
        row |= {"patient": case.patient, "eye": case.eye}
        row |= truth or {"label": ";".join(decision.labels)}
        yield row


def _write_rows(stream: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.DictWriter(stream, columns, lineterminator="\r\n")
    writer.writerow({column: _as_text(column) for column in columns})
    for row in rows:
        writer.writerow({column: _as_text(value) for column, value in row.items()})
        stream.flush()


def _as_text(value: object) -> str:
    """A cell that no spreadsheet takes for a formula. A path still leads to its file."""
    text = "" if value is None else str(value)
    if not text.lstrip().startswith(FORMULA_STARTS):
        return text
    return f"./{text}" if isinstance(value, Path) else f"'{text}"
