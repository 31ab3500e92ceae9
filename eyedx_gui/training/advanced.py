"""Every setting, generated from the fields of Settings."""

from dataclasses import Field, fields
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit

from engine.models.settings import Settings
from engine.networks.backbones import BACKBONES
from eyedx_gui import dialogs
from eyedx_gui.training.parts import Chooser, spaced_grid
from eyedx_gui.widgets import Button, Card, Label, named, row

# Each heading stands above the setting that it is keyed by.
HEADINGS = {
    "kind": "Images",
    "backbone": "Network",
    "train_share": "Examples",
    "class_weights": "Learning",
}
FILES = ("checkpoint", "scan_checkpoint")
Editor = QCheckBox | Chooser | QLineEdit


class Advanced(Card):
    edited = Signal()

    def __init__(self) -> None:
        grid = spaced_grid(16, 6)
        super().__init__(grid)
        self.editors: dict[str, Editor] = {}
        for setting in (each for each in fields(Settings) if each.name != "recipe"):
            if heading := HEADINGS.get(setting.name):
                line = grid.rowCount()
                grid.addWidget(Label(heading, "heading"), line, 0, 1, 3)
                grid.setRowMinimumHeight(line, 40)
            self.editors[setting.name] = editor = self._editor(setting)
            editor.setAccessibleDescription(setting.metadata["help"])
            place, line = row(editor), grid.rowCount()
            if isinstance(editor, QLineEdit) and setting.name in FILES:
                place.addWidget(self._browser(editor))
            grid.addWidget(Label(setting.name), line, 0)
            grid.addLayout(place, line, 1)
            grid.addWidget(Label(setting.metadata["help"], "muted", wrap=True), line, 2)
            grid.setRowMinimumHeight(line, 30)
        grid.setColumnStretch(1, 2)
        grid.setColumnStretch(2, 4)

    @property
    def texts(self) -> dict[str, str]:
        """For `Settings.changed`."""
        return {name: _text(editor).strip() for name, editor in self.editors.items()}

    def show_settings(self, settings: Settings) -> None:
        with QSignalBlocker(self):
            for name, editor in self.editors.items():
                value = getattr(settings, name)
                if isinstance(editor, QCheckBox):
                    editor.setChecked(value)
                elif isinstance(editor, Chooser):
                    editor.setCurrentText(value)
                else:
                    editor.setText(str(value))

    def _editor(self, setting: Field[Any]) -> Editor:
        if isinstance(setting.default, bool):
            box = named(QCheckBox(), setting.name)
            box.toggled.connect(self.edited)
            return box
        if setting.metadata["choices"] or setting.name == "backbone":
            chooser = Chooser(setting.name)
            chooser.addItems(setting.metadata["choices"] or list(BACKBONES))
            chooser.setEditable(not setting.metadata["choices"])
            chooser.currentTextChanged.connect(self.edited)
            return chooser
        line = named(QLineEdit(), setting.name)
        line.textChanged.connect(self.edited)
        return line

    def _browser(self, line: QLineEdit) -> Button:
        def browse() -> None:
            kinds = "Weights (*.safetensors *.pth *.pt *.bin)"
            if path := dialogs.choose_file(self, "Choose the backbone’s weights", kinds):
                line.setText(str(path))

        return Button("Choose…", browse)


def _text(editor: Editor) -> str:
    if isinstance(editor, QCheckBox):
        return str(editor.isChecked())
    return editor.currentText() if isinstance(editor, Chooser) else editor.text()
