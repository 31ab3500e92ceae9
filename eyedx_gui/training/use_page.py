"""Step 6: a name, a card, and the model is in use."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from engine.models.description import takes
from engine.models.library import Library
from engine.models.model import SUFFIX, Model
from engine.records.filenames import FileNames
from engine.text import counted
from engine.training.advice import TASKS
from engine.training.runs import Outcome, SavedRun
from eyedx_gui import dialogs
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Page, even_grid
from eyedx_gui.widgets import Banner, Button, Card, Label, column, holder, plain_caption

PASSAGES = {"intended_use": "Intended use", "training_data": "Training data", "limits": "Limits"}
LIMITS = "It knows only its own labels, and was tested only on images from its training source."


class UsePage(Page):
    installed = Signal(str)

    step, forward = "Use", "Install"

    def __init__(self, draft: Draft, library: Library) -> None:
        super().__init__(
            draft,
            "Use the model",
            "The card and the held-out figures travel with the model, so name no patient here. "
            "Its file holds no image, file name or patient number.",
        )
        self._library = library
        self._filled: SavedRun | None = None
        self.name = QLineEdit(maxLength=60)
        self.author = QLineEdit(maxLength=120)
        self.passages = {field: QPlainTextEdit(tabChangesFocus=True) for field in PASSAGES}
        for field, passage in self.passages.items():
            passage.setFixedHeight(110 if field == "limits" else 56)
        self.default = QCheckBox()
        names = even_grid([_titled("Name", self.name), _titled("Author", self.author)], 2, 14)
        passages = (_titled(title, self.passages[field]) for field, title in PASSAGES.items())
        self._form = Card(names, *passages, self.default, spacing=12)
        self.export_button = Button("Export as a file…", self._export)
        self.done, self.notice = Banner(self.export_button), Banner()
        self.fill(self.done, self.notice, self._form)

        self._lister, self._installer, self._exporter = (JobRunner(self) for _ in range(3))
        self._lister.finished.connect(self._suggest)
        self._installer.finished.connect(self._show_installed)
        self._installer.busy_changed.connect(self.changed)
        self._exporter.finished.connect(self.notice.say)
        for runner in (self._lister, self._installer, self._exporter):
            runner.failed.connect(self.notice.alert)
        self.name.textChanged.connect(self.changed)

    @property
    def reachable(self) -> bool:
        return self.draft.outcome is not None

    @property
    def ready(self) -> bool:
        return bool(self.name.text().strip()) and not (self.draft.installed or self.busy)

    @property
    def busy(self) -> bool:
        return self._installer.busy

    def enter(self) -> None:
        run, outcome = self.draft.run, self.draft.outcome
        if run and outcome and run is not self._filled:
            self._filled = run
            self.done.say("")
            self.notice.say("")
            self._form.setEnabled(True)
            self.name.clear()
            self.default.setChecked(False)
            self.default.hide()
            for field, text in _suggested_card(run, outcome).items():
                self.passages[field].setPlainText(text)
            self._lister.start(self._library.models)

    def install(self) -> None:
        run, outcome = self.draft.run, self.draft.outcome
        assert run and outcome
        texts: dict[str, Any] = {name: t.toPlainText().strip() for name, t in self.passages.items()}
        card = replace(outcome.model.card, author=self.author.text().strip(), **texts)
        model = replace(outcome.model, name=self.name.text(), card=card)
        self.notice.say("")
        self._installer.start(partial(self._install, model, run, self.default.isChecked()))

    def _install(self, model: Model, run: SavedRun, default: bool) -> tuple[Model, bool]:
        model = self._library.install(model)
        if default:
            self._library.set_default(model.name)
        run.discard()
        return model, self._library.is_default(model.name)

    def _suggest(self, models: list[Model]) -> None:
        assert self.draft.run and self.draft.outcome
        own, names = self.draft.outcome.model, FileNames(model.name for model in models)
        self.name.setText(names.claim(TASKS[self.draft.run.task].model_name))
        # Nothing takes the place of a model in use unless the user says so.
        rival = next((m for m in models if (m.kind, m.paired) == (own.kind, own.paired)), None)
        if rival:
            caption = f"Score {takes(own)} with it from now on, in place of {rival.name}"
            self.default.setText(plain_caption(caption))
            self.default.show()

    def _show_installed(self, installed: tuple[Model, bool]) -> None:
        model, default = installed
        assert self.draft.outcome
        self.draft.outcome, self.draft.installed = replace(self.draft.outcome, model=model), True
        use = (
            f"Review now scores {takes(model)} with it"
            if default
            else "Choose it in Review, or make it the default under Models"
        )
        self.done.say(f"{model.name} is installed. {use}. It turns other kinds of image away.")
        self._form.setEnabled(False)
        self.changed.emit()
        self.installed.emit(model.name)

    def _export(self) -> None:
        assert self.draft.outcome
        model = self.draft.outcome.model
        suggestion = FileNames().claim(model.name) + SUFFIX
        if path := dialogs.choose_destination(self, "Export the model", suggestion):
            self._exporter.start(partial(_export, model, path))


def _titled(title: str, field: QWidget) -> QWidget:
    field.setAccessibleName(title)
    return holder(column(Label(title, "strong"), field, spacing=4))


def _suggested_card(run: SavedRun, outcome: Outcome) -> dict[str, str]:
    counts = run.dataset.part("train").counts()
    listed = ", ".join(f"{label} {count:,}" for label, count in counts.items())
    size = counted(len(run.dataset.part("train").all_samples), "case")
    return {
        "intended_use": f"A second opinion on {TASKS[run.task].subject}. It makes no diagnosis.",
        "training_data": f"{size}: {listed}.",
        "limits": " ".join((LIMITS, *outcome.cautions)),
    }


def _export(model: Model, path: Path) -> str:
    model.save(path)
    return f"Saved {path}. On another computer, import it under Models."
