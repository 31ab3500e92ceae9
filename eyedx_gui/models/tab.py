"""The list of installed models, beside the chosen one's page."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QScrollArea, QWidget

from engine.errors import ModelError
from engine.models.description import takes
from engine.models.library import Library
from engine.models.model import SUFFIX, Model
from engine.records.filenames import FileNames
from eyedx_gui import dialogs
from eyedx_gui.jobs import JobRunner
from eyedx_gui.models.page import Listing, ModelPage, listings
from eyedx_gui.widgets import Banner, Button, Label, column, holder, row

RESCORE = "Cases that are already scored keep their results until you score them again."
PAGE_WIDTH = 900  # longer lines are hard to read


class ModelsTab(QWidget):
    """Files are read and written in workers, since a model can run to gigabytes."""

    models_changed = Signal()

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._listings: list[Listing] = []
        self._wanted = ""  # the name to select, once it is listed
        self.page: ModelPage | None = None

        self.list = QListWidget()
        self.list.setAccessibleName("Installed models")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.import_button = Button("Import a model…", self.import_model)
        self.notice, self.problems = Banner(), Banner()
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setAccessibleName("Model card")
        heading = Label("Installed models", "heading")
        side = holder(column(heading, self.list, self.import_button, spacing=12, margin=20))
        side.setFixedWidth(300)
        banners = column(self.problems, self.notice)
        banners.setContentsMargins(20, 8, 20, 12)
        self.setLayout(row(side, column(self._scroller, banners, spacing=0), spacing=0))

        self._reader, self._writer = JobRunner(self), JobRunner(self)
        self._reader.finished.connect(self._show_listings)
        self._reader.failed.connect(self.problems.alert)
        self._writer.finished.connect(self._show_outcome)
        self._writer.failed.connect(self.notice.alert)
        self._writer.busy_changed.connect(self.setDisabled)
        self.list.currentRowChanged.connect(self._show_page)
        self.refresh()

    @property
    def busy(self) -> bool:
        return self._reader.busy or self._writer.busy

    def refresh(self) -> None:
        self._reader.start(lambda: (listings(self._library), self._library.problems()))

    def import_model(self) -> None:
        if path := dialogs.choose_file(self, "Import a model", f"EyeDx models (*{SUFFIX})"):
            self._write(lambda: self._install(path), "Imported.")

    def _install(self, path: Path) -> Model:
        """A model whose name is taken by another gets a number."""
        model = Model.load(path)
        installed = {each.name.casefold(): each for each in self._library.models()}
        numbered = (f"{model.name} {number}" for number in itertools.count(2))
        for name in itertools.chain([model.name], numbered):
            namesake = installed.get(name.casefold())
            if not namesake:
                break
            if namesake.id == model.id:
                raise ModelError(f"{path.name} is already installed, as {namesake.name}.")
        return self._library.install(replace(model, name=name))

    def _export(self, model: Model) -> None:
        suggestion = FileNames().claim(model.name) + SUFFIX
        if path := dialogs.choose_destination(self, "Export the model", suggestion):
            self._write(lambda: model.save(path), f"Saved {model.name} as {path}.")

    def _remove(self, model: Model) -> None:
        dialogs.confirm(
            self,
            f"Remove {model.name} from this computer? Unless it has been exported, it cannot be "
            "brought back. Results that it gave are kept.",
            "Remove",
            lambda: self._write(lambda: self._library.remove(model.name), f"Removed {model.name}."),
        )

    def _set_default(self, model: Model) -> None:
        outcome = f"{model.name} is now the default for {takes(model)}. {RESCORE}"
        self._write(lambda: self._library.set_default(model.name), outcome)

    def _set_thresholds(self, model: Model, thresholds: Mapping[str, float] | None) -> None:
        outcome = f"Thresholds {'saved' if thresholds else 'restored'}. {RESCORE}"
        self._write(lambda: self._library.set_thresholds(model.name, thresholds), outcome)

    def _write(self, change: Callable[[], Model | None], outcome: str) -> None:
        """A model that `change` returns is selected afterwards."""
        self.notice.say("")
        self._writer.start(lambda: (change(), outcome))

    def _show_outcome(self, done: tuple[Model | None, str]) -> None:
        model, outcome = done
        self._wanted = model.name if model else self._wanted
        self.notice.say(outcome)
        self.list.setFocus()
        self.refresh()
        self.models_changed.emit()

    def _show_listings(self, found: tuple[list[Listing], list[str]]) -> None:
        wanted, scrolled = self._wanted, self._scroller.verticalScrollBar().value()
        self.list.clear()
        self._listings, problems = found
        self.problems.say("\n".join(problems), "caution")
        names = [each.model.name for each in self._listings]
        self.list.addItems([f"{each.model.name}\n{each.standing}" for each in self._listings])
        self.list.setCurrentRow(names.index(wanted) if wanted in names else 0)
        if wanted in names:
            self._scroller.verticalScrollBar().setValue(scrolled)

    def _show_page(self, line: int) -> None:
        if line < 0:
            self.page = None
            self._scroller.setWidget(QWidget())
            return
        model = self._listings[line].model
        self._wanted = model.name
        self.page = page = ModelPage(self._listings[line])
        page.setMaximumWidth(PAGE_WIDTH)
        page.default_button.clicked.connect(lambda: self._set_default(model))
        page.export_button.clicked.connect(lambda: self._export(model))
        page.remove_button.clicked.connect(lambda: self._remove(model))
        if page.editor:
            page.editor.chosen.connect(lambda chosen: self._set_thresholds(model, chosen))
        self._scroller.setWidget(page)
