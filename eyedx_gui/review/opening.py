"""Which worklist the files that a user opens, drops or pastes go to."""

import uuid
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage

from engine.records import shelf
from engine.records.backlog import Intake
from engine.records.worklist import Worklist
from engine.storage import writing
from engine.text import counted
from eyedx_gui.jobs import JobRunner
from eyedx_gui.review.session import Session
from eyedx_gui.review.state import Review
from eyedx_gui.review.welcome import SAMPLE


class Opener(QObject):
    """A folder has a worklist of its own. Loose files join the open one, or start one."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.runner = JobRunner(self)
        self._session = session
        self._then: list[Callable[[], None]] = []  # requests wait while a worklist is loading
        self.runner.finished.connect(self._loaded)
        self.runner.failed.connect(self._failed)
        session.scoring.taken_in.connect(self._report)

    def open(self, paths: Sequence[Path]) -> None:
        paths = [path.resolve() for path in paths]
        if paths == [SAMPLE]:
            self.load(shelf.place_for(SAMPLE, "Sample"), paths)
        elif len(paths) == 1 and paths[0].is_dir():
            self._session.preferences.note_folder(paths[0])
            self.load(shelf.place_for(paths[0]), paths)
        else:
            self.add(paths)

    def add(self, paths: Sequence[Path]) -> None:
        if self.runner.busy:
            self._then.append(partial(self.add, paths))
        elif paths:
            self.load(self._place_for_loose_files(), [path.resolve() for path in paths])

    def add_picture(self, picture: QImage) -> None:
        """A picture with no file is kept with its worklist, and is deleted with it."""
        if self.runner.busy:
            self._then.append(partial(self.add_picture, picture))
            return
        place = self._place_for_loose_files()
        path = place / "pasted" / f"Pasted-{uuid.uuid4().hex[:6]}.png"

        def save() -> None:
            with writing(path) as scratch:
                if not picture.save(str(scratch)):
                    raise OSError("the picture could not be saved")

        self._then.append(partial(self.load, place, [path]))
        self.runner.start(save)

    def _place_for_loose_files(self) -> Path:
        review = self._session.review
        if review and SAMPLE not in (item.case.path for item in review.worklist.all()[:1]):
            return review.worklist.folder
        return shelf.new_place(f"Images of {datetime.now():%d %b %Y, %Hh%M}")

    def load(self, place: Path, paths: Sequence[Path] = ()) -> None:
        review = self._session.review
        if self.runner.busy:
            self._then.append(partial(self.load, place, paths))
        elif not review or review.worklist.folder != place:
            self._then.insert(0, partial(self._take_in, paths))
            self.runner.start(lambda: Review(Worklist(place)))
        else:
            self._take_in(paths)

    def _take_in(self, paths: Sequence[Path]) -> None:
        if paths:
            with self._session.saving():
                self._session.scoring.take_in(paths)

    def _loaded(self, review: Review | None) -> None:
        if review:
            self._show(review)
        while self._then and not self.runner.busy:
            self._then.pop(0)()

    def _failed(self, message: str) -> None:
        self._then.clear()
        self._session.failed.emit(message)

    def _show(self, review: Review | None) -> None:
        self._session.show(review)
        self._session.preferences.worklist = review.worklist.folder.name if review else ""
        self._session.preferences.save()

    def close(self) -> None:
        self._show(None)

    def delete(self) -> None:
        with self._session.saving() as review:
            self.close()
            shelf.delete(review.worklist.folder)

    def _report(self, intake: Intake) -> None:
        passed = counted(intake.passed_over, "hidden or unrelated file")
        remark = f" {passed} passed over." if intake.passed_over else ""
        if not self._session.open_review.worklist.items:
            self.delete()
            self._session.failed.emit(f"No images were found there.{remark}")
            return
        known = f" {counted(intake.known, 'file')} already here." if intake.known else ""
        self._session.said.emit(f"{counted(len(intake.added), 'case')} added.{known}{remark}")
        if len(intake.added) == 1:
            self._session.select(intake.added[0])
