"""The empty window: what to do first."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from engine.storage import ASSETS
from eyedx_gui.commands import Commands
from eyedx_gui.widgets import STRETCH, Card, Label, column, row

SAMPLE = ASSETS / "sample_retina.jpg"
ICON = ASSETS / "icon.png"


class Welcome(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        icon = QLabel()
        icon.setPixmap(QIcon(str(ICON)).pixmap(72))
        title = Label("Drop eye images here", "title")
        detail = Label(
            "Fundus photos, OCT scans or a camera’s whole export folder. EyeDx scores each one, "
            "lists the most urgent first, and shows you where it looked.",
            "muted",
            wrap=True,
        )
        privacy = Label("Images and patient details never leave this computer.", "caption")
        for label in (icon, title, detail, privacy):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.sample_button = commands.button("sample", "Try the sample photo", "quiet")
        folder = commands.button("open_folder", "Open folder…", "primary")
        buttons = row(STRETCH, folder, commands.button("add_files", "Open images…"), STRETCH)
        choices = column(buttons, row(STRETCH, self.sample_button, STRETCH))
        card = Card(icon, column(title, detail), choices, privacy, spacing=22, margin=44)
        card.setFixedWidth(560)
        middle = row(STRETCH, card, STRETCH)
        self.setLayout(column(STRETCH, middle, STRETCH, margin=24))
