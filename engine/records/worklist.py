"""A batch under review. Each change reaches the disk first, and memory only if that worked."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from engine.imaging.cases import Case
from engine.records.database import Database
from engine.records.entries import Decision, Entry, Verdict
from engine.records.items import Item, files_of, hash_of, stamp_of
from engine.scoring.results import Result

AUTOMATIC = ""  # in place of a model's name: choose by the type of image


class Worklist:
    """Any thread may call it. Items are immutable, so reading them takes no lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.items: dict[int, Item] = {}
        self.counts: Counter[str] = Counter()  # of each tag
        self.revision = 0  # rises with every change
        self.results_recorded = 0
        self._lock = threading.RLock()
        self._database = Database(folder / "worklist.sqlite")
        try:
            self._keep(self._database.items())
            self.queue = OrderedDict(self._database.queue())  # waiting id: the model to use
            self.state = self._database.state()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def all(self) -> list[Item]:
        """A snapshot, safe to walk while another thread adds to the worklist."""
        return list(self.items.values())

    def entries(self, ids: Iterable[int] | None = None) -> list[Entry]:
        """Those that have a result."""
        items = self.all() if ids is None else [self.items[each] for each in ids]
        return [Entry(item.result, item.decision) for item in items if item.result]

    def remember(self, key: str, value: Any) -> None:
        with self._lock:
            with self._database.transaction():
                self._database.write_state(key, value)
            self.state[key] = value

    # Cases

    def files(self) -> set[Path]:
        return {path for item in self.all() for path in files_of(item.case)}

    def add(self, cases: Iterable[Case]) -> list[int]:
        """Queue new cases. For one thread at a time."""
        first = len(self.items) + 1
        items = [Item(key, case, stamp_of(case)) for key, case in enumerate(cases, first)]
        self._queue_afresh(items)
        return [item.id for item in items]

    def identify(self, item_id: int, patient: str, eye: str) -> None:
        """Correct whose eye this is, in every case that shows the same photo."""
        with self._lock:
            photo = str(self.items[item_id].case.path)
            corrected = []
            for item in self.all():
                if str(item.case.path) == photo:
                    case = replace(item.case, patient=patient, eye=eye)
                    result = replace(item.result, case=case) if item.result else None
                    corrected.append(replace(item, case=case, result=result))
            self._save(corrected)

    def recast(self, item_id: int, case: Case) -> None:
        """Give a case other files, as when pairing or unpairing, or take note that they changed."""
        stamp = stamp_of(case)
        with self._lock:
            old = self.items[item_id]
            self._queue_afresh([Item(old.id, case, stamp, note=old.note, decisions=old.decisions)])

    def verify(self, item_id: int) -> None:
        """Compare a case with its files. A result about other bytes than these is dropped."""
        item = self.items[item_id]
        stamp = stamp_of(item.case)
        touched = stamp not in ("", item.stamp)
        changed = touched and not (item.image_hash and hash_of(item.case) == item.image_hash)
        with self._lock:
            if self.items[item_id] is not item:
                return
            if changed and item.result:
                self.recast(item_id, item.case)
            elif touched:
                self._save([replace(item, stamp=stamp, missing=False)])
            elif item.missing != (not stamp):
                self._keep([replace(item, missing=not stamp)])

    # Scoring

    def enqueue(self, ids: Sequence[int], model: str = AUTOMATIC) -> None:
        """A result that a case already has stays until the new one comes."""
        with self._lock:
            with self._database.transaction():
                self._database.enqueue(list(ids), model)
            self.queue.update(dict.fromkeys(ids, model))
            self.revision += 1

    def clear_queue(self) -> None:
        with self._lock:
            with self._database.transaction():
                self._database.clear_queue()
            self.queue.clear()
            self.revision += 1

    def hurry(self, item_id: int) -> None:
        with self._lock:
            if item_id in self.queue:
                self.queue.move_to_end(item_id, last=False)

    def next_waiting(self, skipping: Container[int] = ()) -> tuple[Item, str] | None:
        with self._lock:
            for item_id, model in self.queue.items():
                if item_id not in skipping:
                    return self.items[item_id], model
        return None

    def record(self, item_id: int, model: str, result: Result, stamp: str, image_hash: str) -> None:
        """Keep a result, unless the case was cancelled or altered while it was being scored."""
        with self._lock:
            item = self.items[item_id]
            if self.queue.get(item_id) != model or files_of(item.case) != files_of(result.case):
                return
            if stamp or not item.result:  # a file that has gone costs no earlier result
                result = replace(result, case=item.case)
                item = replace(item, result=result, stamp=stamp, image_hash=image_hash)
            item = replace(item, missing=not stamp)
            with self._database.transaction():
                self._database.write_cases([item])
                self._database.dequeue(item_id)
            self.results_recorded += 1
            self._keep([item])
            del self.queue[item_id]

    # Review

    def decide(self, seen: Item, verdict: Verdict, labels: Sequence[str], reviewer: str) -> None:
        """Record a decision on the image and answer that were on screen."""
        assert seen.result
        now = datetime.now().astimezone().replace(microsecond=0)
        with self._lock:
            item = self.items[seen.id]
            about = seen.result.model_id, seen.image_hash
            made = Decision(verdict, tuple(labels), item.note, reviewer, now, *about)
            self.set_review(item.id, item.note, (*item.decisions, made))

    def annotate(self, item_id: int, note: str) -> None:
        """The note goes into the decision in force, and into any later one."""
        with self._lock:
            item = self.items[item_id]
            decisions = [
                replace(each, note=note) if each is item.decision else each
                for each in item.decisions
            ]
            self.set_review(item_id, note, tuple(decisions))

    def set_review(self, item_id: int, note: str, decisions: tuple[Decision, ...]) -> None:
        with self._lock:
            item = replace(self.items[item_id], note=note, decisions=decisions)
            with self._database.transaction():
                self._database.write_cases([item])
                self._database.write_decisions(item)
            self._keep([item])

    def _queue_afresh(self, items: list[Item]) -> None:
        ids = [item.id for item in items]
        with self._lock:
            with self._database.transaction():
                self._database.write_cases(items)
                self._database.enqueue(ids, AUTOMATIC)
            self.queue.update(dict.fromkeys(ids, AUTOMATIC))
            self._keep(items)

    def _save(self, items: list[Item]) -> None:
        with self._database.transaction():
            self._database.write_cases(items)
        self._keep(items)

    def _keep(self, items: Iterable[Item]) -> None:
        for item in items:
            if old := self.items.get(item.id):
                self.counts.subtract(old.tags)
            self.counts.update(item.tags)
            self.items[item.id] = item
        self.revision += 1
