"""Getting results out: the choice of what to write, and the work of writing it."""

from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QComboBox, QRadioButton, QWidget

from engine.jobs import Job, Progress
from engine.records import backlog, shelf
from engine.records.worklist import AUTOMATIC, Worklist
from engine.text import counted
from eyedx_gui import dialogs
from eyedx_gui.jobs import JobRunner
from eyedx_gui.review.scoring import scorers
from eyedx_gui.review.session import Session
from eyedx_gui.review.state import Review
from eyedx_gui.widgets import Label, column, named


class Export(Enum):
    TABLE = "Table of results and decisions (CSV)"
    REPORTS = "A report for each patient (PDF)"
    OVERLAYS = "A folder of overlays (PNG)"
    TRAINING = "Reviewed cases as a training table (CSV)"


class ExportForm(dialogs.Form):
    def __init__(self, parent: QWidget, session: Session, runner: JobRunner) -> None:
        super().__init__(parent, "Export", "Export…")
        self._parent, self._session, self._runner = parent, session, runner
        self.kinds = {kind: QRadioButton(kind.value) for kind in Export}
        group = QButtonGroup(self)
        for button in self.kinds.values():
            group.addButton(button)
        self.kinds[Export.TABLE].setChecked(True)
        self._scopes = _scopes(session.open_review)
        self.scope = named(QComboBox(), "Cases to export")
        for caption, ids in self._scopes.items():
            self.scope.addItem(f"{caption} ({counted(len(ids), 'case')})", caption)
        self.anonymous = QCheckBox("Leave out patient identifiers")
        self.anonymous.setChecked(session.preferences.anonymous)
        self.kinds[Export.TRAINING].toggled.connect(self._allow_anonymous)
        self.remark = Label(role="caption", wrap=True)
        title = shelf.title_of(session.open_review.worklist.folder)
        kinds = column(*self.kinds.values(), spacing=10)
        self.fill(title, kinds, self.scope, column(self.anonymous, self.remark, spacing=4))
        self._allow_anonymous(False)

    def _allow_anonymous(self, training: bool) -> None:
        self.anonymous.setEnabled(not training)
        self.remark.setText(
            "A training table always names the files and the patients: training needs both."
            if training
            else "That covers patients, file names and notes, but not text burnt into an image."
        )

    def submit(self) -> None:
        worklist, preferences = self._session.open_review.worklist, self._session.preferences
        kind = next(kind for kind, button in self.kinds.items() if button.isChecked())
        ids = self._scopes[self.scope.currentData()]
        preferences.anonymous = anonymous = self.anonymous.isChecked()
        if kind in (Export.TABLE, Export.TRAINING):
            name = "results.csv" if kind is Export.TABLE else "training.csv"
            place = dialogs.choose_destination(self._parent, kind.value, name)
        else:
            place = dialogs.choose_folder(self._parent, kind.value)
        if place:
            device = preferences.device
            self._runner.start(lambda: export(kind, worklist, ids, place, anonymous, device))


def _scopes(review: Review) -> Mapping[str, list[int]]:
    items = review.worklist.all()
    scopes = {"The whole worklist": [item.id for item in items]}
    if len(review.listed) < len(items):
        scopes["Those listed now"] = list(review.listed)
    if (selected := review.item) and len(items) > 1:
        if patient := selected.case.patient:
            scopes["This patient"] = [item.id for item in items if item.case.patient == patient]
        else:
            scopes["This case"] = [selected.id]
    return scopes


def export(
    kind: Export, worklist: Worklist, ids: list[int], place: Path, anonymous: bool, device: str
) -> Job[str]:
    """Write it, and say what was written. A result about a file that has changed is left out."""
    from engine.records import overlays, report, table

    yield from backlog.verify(worklist, ids)
    entries = worklist.entries(ids)
    explain = scorers(device)(AUTOMATIC).explain
    yield Progress("Exporting")
    if kind is Export.TABLE:
        table.write_entries(entries, place, anonymous)
        written = counted(len(entries), "case")
    elif kind is Export.TRAINING:
        tables = table.write_training_table(entries, place)
        written, place = ", ".join(each.name for each in tables), place.parent
    elif kind is Export.REPORTS:
        files = yield from report.write_reports(entries, place, explain, anonymous)
        written = counted(len(files), "report")
    else:
        results = [entry.result for entry in entries]
        files = yield from overlays.write_overlays(results, place, explain, anonymous)
        written = counted(len(files), "file")
    unscored = len(ids) - len(entries)
    remark = f" Left out {counted(unscored, 'case')} not yet scored." if unscored else ""
    return f"Wrote {written} to {place}.{remark}"
