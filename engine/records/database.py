"""A worklist's SQLite file. docs/worklist-format.md describes it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from engine.errors import StorageError
from engine.imaging.cases import Case, Kind
from engine.records.entries import Decision, Verdict
from engine.records.items import Item
from engine.scoring.results import Result, Status

# Script n takes a file from version n to n + 1. Add new ones; never edit a released one.
MIGRATIONS = (
    """
    CREATE TABLE cases (
        id INTEGER PRIMARY KEY, identity TEXT NOT NULL, stamp TEXT NOT NULL,
        result TEXT, image_hash TEXT NOT NULL, note TEXT NOT NULL
    );
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, case_id INTEGER NOT NULL REFERENCES cases,
        verdict TEXT NOT NULL, labels TEXT NOT NULL, note TEXT NOT NULL, reviewer TEXT NOT NULL,
        time TEXT NOT NULL, model_id TEXT NOT NULL, image_hash TEXT NOT NULL
    );
    CREATE INDEX decisions_by_case ON decisions (case_id);
    CREATE TABLE queue (case_id INTEGER PRIMARY KEY REFERENCES cases, model TEXT NOT NULL);
    CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
)


class Database:
    """Holds the file's lock until it is closed or the process ends. For one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._sql = sqlite3.connect(path, timeout=0, check_same_thread=False)
        try:
            self._prepare()
        except StorageError:
            self.close()
            raise

    def _prepare(self) -> None:
        with self._explained():
            self._sql.execute("PRAGMA locking_mode = EXCLUSIVE")
            [version] = self._sql.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise StorageError(f"{self.path} was made by a newer EyeDx. Update EyeDx.")
            self._sql.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN EXCLUSIVE; COMMIT;"
            )
            for reached, script in enumerate(MIGRATIONS[version:], version + 1):
                self._sql.executescript(f"BEGIN; {script} PRAGMA user_version = {reached}; COMMIT;")

    def close(self) -> None:
        self._sql.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Every write goes inside one. It reaches the disk whole, or not at all."""
        with self._explained(), self._sql:
            yield

    def items(self) -> Iterator[Item]:
        with self._explained():
            decisions = defaultdict(list)
            for _, case_id, *fields in self._sql.execute("SELECT * FROM decisions ORDER BY id"):
                decisions[case_id].append(_read_decision(*fields))
            for key, identity, stamp, answer, *rest in self._sql.execute("SELECT * FROM cases"):
                case = _read_case(identity)
                result = _read_result(answer, case) if answer else None
                image_hash, note = rest
                yield Item(key, case, stamp, result, image_hash, note, tuple(decisions[key]))

    def queue(self) -> list[tuple[int, str]]:
        with self._explained():
            return self._sql.execute("SELECT * FROM queue").fetchall()

    def state(self) -> dict[str, Any]:
        with self._explained():
            return {key: json.loads(text) for key, text in self._sql.execute("SELECT * FROM state")}

    def write_cases(self, items: Iterable[Item]) -> None:
        self._sql.executemany("REPLACE INTO cases VALUES (?, ?, ?, ?, ?, ?)", map(_case_row, items))

    def write_decisions(self, item: Item) -> None:
        self._sql.execute("DELETE FROM decisions WHERE case_id = ?", [item.id])
        self._sql.executemany(
            "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(item.id, *_decision_row(decision)) for decision in item.decisions],
        )

    def enqueue(self, ids: list[int], model: str) -> None:
        query = "REPLACE INTO queue SELECT value, ? FROM json_each(?)"
        self._sql.execute(query, [model, json.dumps(ids)])

    def dequeue(self, item_id: int) -> None:
        self._sql.execute("DELETE FROM queue WHERE case_id = ?", [item_id])

    def clear_queue(self) -> None:
        self._sql.execute("DELETE FROM queue")

    def write_state(self, key: str, value: object) -> None:
        self._sql.execute("REPLACE INTO state VALUES (?, ?)", [key, json.dumps(value)])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise StorageError(f"{self.path} has been closed. Open it again.") from error
        except sqlite3.DatabaseError as error:
            code = error.sqlite_errorcode & 0xFF  # without the extended part
            if code == sqlite3.SQLITE_BUSY:
                problem = (
                    "This worklist is open in another EyeDx window. Use that one, or close it."
                )
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                problem = f"{self.path} is damaged. Restore it from a backup, or delete its folder."
            else:
                problem = (
                    f"The last change was not saved ({error}); all before it are safe. "
                    f"Free some space on the disk that holds {self.path}, then try again."
                )
            raise StorageError(problem) from error


def _case_row(item: Item) -> tuple[object, ...]:
    identity = json.dumps(vars(item.case), default=str)
    answer = None
    if item.result:
        fields = {name: value for name, value in vars(item.result).items() if name != "case"}
        answer = json.dumps(fields)
    return item.id, identity, item.stamp, answer, item.image_hash, item.note


def _read_case(text: str) -> Case:
    fields = json.loads(text)
    scan = Path(fields["paired_path"]) if fields["paired_path"] else None
    return Case(Path(fields["path"]), scan, fields["patient"], fields["eye"])


def _read_result(text: str, case: Case) -> Result:
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in json.loads(text).items()
    }
    fields.update(status=Status(fields["status"]), kind=Kind(fields["kind"]))
    return Result(case, **fields)


def _decision_row(made: Decision) -> tuple[str, ...]:
    labels, time = json.dumps(made.labels), made.time.isoformat()
    return made.verdict, labels, made.note, made.reviewer, time, made.model_id, made.image_hash


def _read_decision(
    verdict: str, labels: str, note: str, reviewer: str, time: str, model_id: str, image_hash: str
) -> Decision:
    found, when = tuple(json.loads(labels)), datetime.fromisoformat(time)
    return Decision(Verdict(verdict), found, note, reviewer, when, model_id, image_hash)
