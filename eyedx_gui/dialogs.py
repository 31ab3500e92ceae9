"""Forms and questions in plain text, and the system's file choosers."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from eyedx_gui.widgets import STRETCH, Button, ElidedLabel, Item, Label, column, row


class Form(QDialog):
    """A heading, some fields, and a button that Enter presses."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(420)
        self.confirm = Button(verb, self.accept, "primary")
        self.accepted.connect(self.submit)

    def fill(self, subject: str, *fields: Item, extra: Sequence[QWidget] = ()) -> None:
        heading = column(
            Label(self.windowTitle(), "heading"), ElidedLabel(subject, "muted"), spacing=2
        )
        buttons = row(*extra, STRETCH, Button("Cancel", self.reject), self.confirm)
        self.setLayout(column(heading, *fields, buttons, spacing=16, margin=20))
        self.confirm.setDefault(True)

    def submit(self) -> None:
        """Act on what was entered."""


def present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def inform(parent: QWidget, text: str) -> None:
    present(_message(parent, text))


def confirm(parent: QWidget, text: str, verb: str, then: Callable[[], object]) -> None:
    """Ask before something that cannot be undone. Enter and Escape both decline."""
    box = _message(parent, text)
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    present(box)


def _message(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "EyeDx", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def choose_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", kinds)[0]]


def choose_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    return _path(QFileDialog.getOpenFileName(parent, title, "", kinds)[0])


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, title))


def choose_destination(parent: QWidget, title: str, suggestion: str) -> Path | None:
    """Where to save a file of the suggested name's type."""
    suffix = Path(suggestion).suffix
    dialog = QFileDialog(parent, title, "", f"{suffix[1:].upper()} files (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggestion)
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _path(chosen)


def _path(name: str) -> Path | None:
    return Path(name) if name else None
