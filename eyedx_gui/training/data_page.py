"""Step 1: the task, and the labelled images."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QButtonGroup, QCheckBox

from engine.errors import DataError, EyeDxError
from engine.records.entries import Entry
from engine.training.advice import TASKS, make_canine_folders
from engine.training.layouts import guess_columns
from engine.training.plan import Source
from eyedx_gui import dialogs
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training import opening
from eyedx_gui.training.classes import ClassList
from eyedx_gui.training.columns import ColumnsForm
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.opening import Opened
from eyedx_gui.training.parts import Page, Slot, Tile, even_grid
from eyedx_gui.training.pictures import ThumbnailLoader
from eyedx_gui.widgets import (
    STRETCH,
    Banner,
    Button,
    Card,
    ElidedLabel,
    Label,
    ProgressStrip,
    column,
    holder,
    plain_caption,
    row,
)

HOW = (
    "Choose a folder that holds one folder for each class, or a table with a row for each image. "
    "A class needs at least 10 patients, and about 50 give figures worth trusting."
)
HOW_CANINE = (
    "Sort your photos into one folder for each diagnosis, and one for healthy eyes: at least 10 "
    "dogs in each, and better 50. Name them like 1234_left.jpg, with the dog’s number, so that "
    "the model is tested on dogs that it has never seen."
)
HOW_PAIRS = (
    "Choose a table with the columns cfp, oct and label, or a folder in which each class has a "
    "cfp and an oct folder with matching file names. A class needs at least 10 patients."
)
FILL_THEM = (
    "The folders are ready. Copy photos into them, then press Read again. Empty ones are ignored."
)


class DataPage(Page):
    step = "Data"

    def __init__(self, draft: Draft, reviewed_entries: Callable[[], list[Entry]]) -> None:
        super().__init__(
            draft,
            "Train your own model",
            "Your images stay on this computer, and none of your files is ever changed.",
        )
        self._reviewed_entries = reviewed_entries
        self._opened, self._made = Opened(), Path()
        self.classes: ClassList | None = None
        group = QButtonGroup(self)
        self.tasks = {name: Tile(group, task.title, task.summary) for name, task in TASKS.items()}
        for name, tile in self.tasks.items():
            tile.picked.connect(partial(self.choose_task, name))

        self._how = Label(role="muted", wrap=True)
        self.folder_button = Button("Choose a folder…", self._choose_folder, "primary")
        self.table_button = Button("Choose a table…", self._choose_table)
        self.reviewed_button = Button("Use the reviewed cases", self._use_reviewed)
        self.create_button = Button("Create the class folders…", self._create_folders)
        buttons = self.folder_button, self.create_button, self.table_button, self.reviewed_button
        self.summary, self._path = Label(role="strong"), ElidedLabel(role="caption")
        self.all_findings = QCheckBox("All ten findings")
        self.columns_button = Button("Columns…", self._choose_columns, "quiet")
        self.again_button = Button("Read again", self._change_source, "quiet")
        found = column(self.summary, self._path, spacing=0)
        chosen = row(found, self.all_findings, self.columns_button, self.again_button)
        chosen.setStretch(0, 1)
        self._chosen = holder(chosen)
        self._runner, self._writer = JobRunner(self), JobRunner(self)
        self._loader = ThumbnailLoader(self)
        self.notice, self._list = Banner(), Slot()
        strip = ProgressStrip(self._runner, cancellable=False)
        images = Card(self._how, row(*buttons, STRETCH), self._chosen, strip, spacing=12)
        self.fill(even_grid([*self.tasks.values()], len(TASKS)), images, self.notice, self._list)

        self.all_findings.clicked.connect(lambda on: self._change_source(all_findings=on))
        self._runner.finished.connect(self._show_opened)
        self._writer.finished.connect(self._offer_tables)
        for runner in (self._runner, self._writer):
            runner.failed.connect(self.notice.alert)
        self._chosen.hide()
        self.choose_task(draft.task)

    @property
    def ready(self) -> bool:
        return self.draft.dataset is not None

    def choose_task(self, name: str) -> None:
        self.draft.task = name
        self.tasks[name].tick()
        self._how.setText({"canine": HOW_CANINE, "pairs": HOW_PAIRS}.get(name, HOW))
        self.create_button.setVisible(name == "canine")
        self._edit()

    def open(self, source: Source) -> None:
        self.draft.source = source
        self._show_opened(Opened())
        self._runner.start(lambda: opening.read(source))

    def _change_source(self, **changes: Any) -> None:
        if self.draft.source:
            self.open(replace(self.draft.source, **changes))

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of labelled images"):
            self.open(Source(folder))

    def _choose_table(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table", "Tables (*.csv *.tsv *.xlsx)"):
            self.open(Source(path))

    def _choose_columns(self) -> None:
        sheet, source = self._opened.sheet, self.draft.source
        if sheet and source:
            columns = guess_columns(sheet, source.columns)
            dialogs.present(
                ColumnsForm(self, sheet, columns, lambda new: self._change_source(columns=new))
            )

    def _create_folders(self) -> None:
        if parent := dialogs.choose_folder(self, "Choose where the class folders should go"):
            try:
                self._made = make_canine_folders(parent)
            except EyeDxError as error:
                self.notice.alert(str(error))
                return
            QDesktopServices.openUrl(QUrl.fromLocalFile(self._made))
            self.open(Source(self._made))

    def _use_reviewed(self) -> None:
        self._writer.start(partial(opening.write_reviewed, self._reviewed_entries()))

    def _offer_tables(self, tables: list[Path]) -> None:
        if len(tables) == 1:
            self.open(Source(tables[0]))
            return
        self.draft.source = None
        self._show_opened(Opened())
        question = Label("The reviewed cases are of several kinds. Which should it learn from?")
        buttons = [Button(plain_caption(t.stem), partial(self.open, Source(t))) for t in tables]
        self._list.put(Card(question, row(*buttons, STRETCH)))

    def _show_opened(self, opened: Opened) -> None:
        self._opened, dataset, source = opened, opened.dataset, self.draft.source
        self.classes = ClassList(dataset, source) if dataset and dataset.labels and source else None
        rows = self.classes.rows.values() if self.classes else ()
        self._loader.load([each for one in rows for each in one.thumbnails])
        self._list.put(*filter(None, [self.classes]))
        if self.classes:
            self.classes.edited.connect(self._edit)
        self._chosen.setVisible(source is not None)
        self._path.setText(str(source.path) if source else "")
        self.columns_button.setVisible(opened.sheet is not None)
        self.all_findings.setChecked(bool(source and source.all_findings))
        self.all_findings.setVisible(bool(dataset and opening.is_aihub(dataset)))
        self.choose_task("pairs" if dataset and dataset.paired else self.draft.task)

    def _edit(self) -> None:
        draft, opened = self.draft, self._opened.dataset
        draft.dataset = draft.audit = None
        if opened and draft.source and self.classes:
            edits = self.classes
            draft.source = replace(draft.source, left_out=edits.left_out, renames=edits.renames)
            try:
                draft.dataset = opening.suited(draft.source.edited(opened), draft.task)
                self.notice.say("\n".join(opening.notes(draft.dataset, draft.task)), "caution")
            except DataError as error:
                self.notice.alert(str(error))
        elif self._opened.problem and draft.source and draft.source.path == self._made:
            self.notice.say(FILL_THEM)
        else:
            self.notice.alert(self._opened.problem)
        shown = draft.dataset or opened
        self.summary.say(opening.summary(shown) if shown else "")
        self.changed.emit()
