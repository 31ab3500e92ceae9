"""The open worklist, and all that can be done to it. Widgets call this, and listen to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import EyeDxError, StorageError
from engine.imaging.cases import Case
from engine.imaging.identity import identify
from engine.models.library import Library
from engine.models.model import Model
from engine.records.entries import VERDICTS, Verdict
from engine.records.items import Item, Tag
from engine.records.worklist import AUTOMATIC
from engine.scoring.results import Status
from eyedx_gui.jobs import JobRunner
from eyedx_gui.preferences import Preferences
from eyedx_gui.review import wording
from eyedx_gui.review.scoring import Scoring
from eyedx_gui.review.state import Review

BOOKMARK_DELAY_MS = 400


class Session(QObject):
    closing = Signal()
    opened = Signal()  # another worklist, or none
    selected = Signal()
    changed = Signal()  # anything about any case
    models_loaded = Signal()
    said = Signal(str)  # in passing
    failed = Signal(str)  # empty once the trouble is over

    def __init__(self, parent: QObject, preferences: Preferences) -> None:
        super().__init__(parent)
        self.preferences = preferences
        self.review: Review | None = None
        self._unsaved = False
        self.models: dict[str, Model] = {}
        self.scoring = Scoring(self, preferences.device)
        self._checker, self._unpairer, self._librarian = (JobRunner(self) for _ in range(3))
        self._bookmark = QTimer(self, singleShot=True, interval=BOOKMARK_DELAY_MS)

        self.scoring.changed.connect(self.changed)
        self._checker.finished.connect(self._hurry_selected)
        self._unpairer.finished.connect(self._hurry_selected)
        self._librarian.finished.connect(self._know_models)
        self._bookmark.timeout.connect(self._save_place)
        for runner in (self.scoring.runner, self._checker, self._unpairer, self._librarian):
            runner.failed.connect(self.failed)
        self._librarian.start(lambda: Library().models())

    @property
    def item(self) -> Item | None:
        return self.review.item if self.review else None

    @property
    def open_review(self) -> Review:
        """For commands that are only offered while a worklist is open."""
        assert self.review
        return self.review

    @contextmanager
    def saving(self) -> Iterator[Review]:
        """A change that cannot be saved stops where it is, and the user is told."""
        try:
            yield self.open_review
        except EyeDxError as error:
            self._unsaved = True
            self.failed.emit(str(error))
        else:
            if self._unsaved:
                self._unsaved = False
                self.failed.emit("")
        self.changed.emit()

    def show(self, review: Review | None) -> None:
        self.closing.emit()
        self._save_place()
        self._checker.cancel()
        self._unpairer.cancel()
        old, self.review = self.review, review
        self.opened.emit()
        self.scoring.attach(review.worklist if review else None)
        if old:
            old.worklist.close()
        self._check_selected()

    def _save_place(self) -> None:
        if review := self.review:
            for key, value in (("selected", review.selected), ("filter", review.tag)):
                if review.worklist.state.get(key) != value:
                    with suppress(StorageError):
                        review.worklist.remember(key, value)

    # Moving about

    def select(self, item_id: int | None) -> None:
        if item_id is None or item_id == self.open_review.selected:
            return
        worklist = self.open_review.worklist
        self.open_review.selected = item_id
        self._bookmark.start()
        if not worklist.items[item_id].result and item_id not in worklist.queue:
            with self.saving():
                worklist.enqueue([item_id])
        self._check_selected()

    def _check_selected(self) -> None:
        if self.item:
            self._checker.start(partial(self.open_review.worklist.verify, self.item.id))
        self.selected.emit()
        self._hurry_selected()

    def _hurry_selected(self) -> None:
        if self.item:
            self.scoring.hurry(self.item.id)
        self.changed.emit()

    def select_most_urgent(self) -> None:
        """Only if nothing is selected: an image never changes under the user's eyes."""
        if self.review and not self.review.selected:
            items = self.review.worklist.items
            self.select(max(self.review.listed, key=lambda key: items[key].urgency, default=None))

    # Decisions

    def decide(self, seen: Item, verdict: Verdict, labels: Sequence[str] = ()) -> None:
        with self.saving() as review:
            review.decide(seen, verdict, labels, self.preferences.reviewer)
            following = review.next_unreviewed()
            done = "" if following else " No other listed case is left to review."
            self.said.emit(f"{VERDICTS[verdict]}: {wording.who(seen.case)}.{done}")
            self.select(following)

    def undo(self) -> None:
        with self.saving() as review:
            item = review.worklist.items[review.undo()]
            self.select(item.id)
            self.said.emit(f"Undone: {wording.who(item.case)}.")

    # Cases

    def identify(self, item: Item, patient: str, eye: str) -> None:
        with self.saving() as review:
            review.worklist.identify(item.id, patient, eye)

    def pair(self, photo: Item, scan: Item) -> None:
        """The scan's row becomes the pair's. The photo keeps a result of its own."""
        patient, eye = photo.case.patient or scan.case.patient, photo.case.eye or scan.case.eye
        with self.saving() as review:
            review.worklist.recast(scan.id, Case(photo.case.path, scan.case.path, patient, eye))
            self.select(scan.id)
            self._hurry_selected()

    def unpair(self, pair: Item) -> None:
        """The scan goes back to what its own header or name says, not what the photo's did."""
        worklist, scan = self.open_review.worklist, pair.case.paired_path
        assert scan

        def work() -> None:
            own = identify(scan)
            worklist.recast(pair.id, Case(scan, None, own.patient, own.eye))

        self._unpairer.start(work)

    # Scoring

    def rescore(self, ids: Sequence[int], model: str = AUTOMATIC) -> None:
        with self.saving() as review:
            review.worklist.enqueue(ids, model)
            self._hurry_selected()
            self.scoring.wake()

    def pause_or_resume(self) -> None:
        if self.scoring.outstanding and not self.scoring.paused:
            self.scoring.pause()
            return
        self.failed.emit("")
        if not self.scoring.outstanding:
            items = self.open_review.worklist.all()
            self.rescore([item.id for item in items if Tag.UNSCORED in item.tags])
        self.scoring.resume()

    def cancel_scoring(self) -> None:
        with self.saving():
            self.scoring.cancel()

    def reload_models(self) -> None:
        """After the library or the device has changed. What no model took is tried again."""
        self._librarian.start(lambda: Library().models())
        self.scoring.reload_models(self.preferences.device)
        if self.review:
            results = [(item.id, item.result) for item in self.review.worklist.all()]
            self.rescore([key for key, got in results if got and got.status is Status.WRONG_TYPE])

    def _know_models(self, models: list[Model]) -> None:
        self.models = {model.name: model for model in models}
        self.models_loaded.emit()
