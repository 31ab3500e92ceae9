"""Step 3: the recipe and its settings."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QButtonGroup, QLineEdit

from engine.errors import EyeDxError, TrainingError
from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.scoring.devices import choose_device
from engine.training.advice import TASKS, recommend
from engine.training.plan import command
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.advanced import FILES, Advanced
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Page, Tile, even_grid
from eyedx_gui.training.trial import TrialCard
from eyedx_gui.widgets import Button, Label, column, named, row

EVERYDAY = ("quick", "lora")


class MethodPage(Page):
    step, forward = "Method", "Train"

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft, "Choose a method", "")
        self._recipe = self._task = ""  # a choice lasts as long as the task does
        group = QButtonGroup(self)
        self.tiles = {name: Tile(group, each.title, each.summary) for name, each in RECIPES.items()}
        for name, tile in self.tiles.items():
            tile.picked.connect(partial(self._pick, name))
        published = [tile for name, tile in self.tiles.items() if name not in EVERYDAY]
        self.trial, self.advanced = TrialCard(draft), Advanced()
        self.advanced_button = Button("Advanced")
        self.advanced_button.setCheckable(True)
        self.command = named(QLineEdit(readOnly=True), "The same as a command")
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        copy = Button("Copy", lambda: QGuiApplication.clipboard().setText(self.command.text()))
        self.fill(
            even_grid([self.tiles[name] for name in EVERYDAY], len(EVERYDAY)),
            column(Label("Published methods", "section"), even_grid(published, 3), spacing=6),
            self.trial,
            row(
                self.advanced_button,
                row(Label("As a command", "muted"), self.command, copy),
                spacing=24,
            ),
            self.advanced,
        )
        self.advanced.hide()

        self._advisor = JobRunner(self)  # looking for a GPU can take seconds
        self._advisor.finished.connect(self._advise)
        self._advisor.failed.connect(self.trial.refuse)
        self.advanced_button.toggled.connect(self._show_advanced)
        self.advanced.edited.connect(self._read_settings)
        self.trial.changed.connect(self.changed)

    @property
    def reachable(self) -> bool:
        return bool(self.draft.audit and self.draft.audit.can_train)

    @property
    def ready(self) -> bool:
        return self.trial.ready and not self._advisor.busy

    @property
    def obstacle(self) -> str:
        return self.trial.notice.label.text() if self.advanced.isVisible() else ""

    def enter(self) -> None:
        self._advisor.start(partial(choose_device, self.draft.device()))

    def leave(self) -> None:
        self._advisor.cancel()
        self.trial.stop()

    def adopt(self, task: str, settings: Settings) -> None:
        self._task, self._recipe = task, settings.recipe
        self.tiles[settings.recipe].tick()
        self.advanced.show_settings(settings)

    def _show_advanced(self, shown: bool) -> None:
        """It opens below the fold, so the page moves up to it once it is laid out."""
        self.advanced.setVisible(shown)
        bar = self.scroller.verticalScrollBar()
        QTimer.singleShot(50, self, lambda: bar.setValue(shown * (self.trial.y() - 14)))

    def _advise(self, device: str) -> None:
        assert self.draft.dataset
        best, reason = recommend(self.draft.dataset, device)
        self.subtitle.setText(f"{RECIPES[best].title} is recommended. {reason}")
        for name, tile in self.tiles.items():
            tile.setEnabled(self.draft.dataset.paired or not RECIPES[name].settings.paired)
            badge = "Recommended" if name == best else "" if tile.isEnabled() else "Needs pairs"
            tile.badge.setText(badge)
        if self._task == self.draft.task and self.tiles[self._recipe].isEnabled():
            self._read_settings()
            self.trial.try_out()
        else:
            self._pick(best)

    def _pick(self, recipe: str) -> None:
        self.adopt(self.draft.task, TASKS[self.draft.task].settings(recipe))
        self._read_settings()
        self.trial.try_out()

    def _read_settings(self) -> None:
        try:
            settings = _with_files(RECIPES[self._recipe].settings.changed(self.advanced.texts))
        except EyeDxError as error:
            self.command.clear()
            self.trial.refuse(str(error))
            return
        assert self.draft.source
        self.command.setText(command(self.draft.source, settings, self.draft.device()))
        self.command.setCursorPosition(0)
        self.trial.consider(settings)


def _with_files(settings: Settings) -> Settings:
    for name in FILES:
        if (path := getattr(settings, name)) and not Path(path).is_file():
            raise TrainingError(f"{name} is {path}, which is no file. Choose the weights’ file.")
    return settings
