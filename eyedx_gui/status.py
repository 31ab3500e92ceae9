"""The status bar: the last thing done, who is reviewing, and the device in use."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QStatusBar

from engine import DISCLAIMER
from engine.scoring.devices import NAMES
from eyedx_gui import dialogs
from eyedx_gui.commands import Commands
from eyedx_gui.preferences import Preferences
from eyedx_gui.widgets import ElidedLabel, Label, plain_caption

DEVICES = {"auto": "Automatic", **NAMES}


class StatusBar(QStatusBar):
    device_chosen = Signal()

    def __init__(self, preferences: Preferences, commands: Commands) -> None:
        super().__init__()
        self.preferences = preferences
        self.message, self.device = ElidedLabel(role="caption"), Label(role="caption")
        self.reviewer = commands.button("reviewer", "", "status")
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 10, 0)
        self.addWidget(self.message, 1)
        for widget in (Label(DISCLAIMER, "caption"), self.reviewer, self.device):
            self.addPermanentWidget(widget)
        self.set_reviewer(preferences.reviewer)
        self._choose_device(preferences.device)
        commands.bind(reviewer=lambda: dialogs.present(ReviewerForm(self)))
        commands.offer_one_of("device", DEVICES, preferences.device, self._choose_device)

    def set_reviewer(self, name: str) -> None:
        self.preferences.reviewer = name
        self.reviewer.setText(plain_caption(f"Reviewer: {name}"))

    def show_device(self, name: str) -> None:
        self.device.setText(f"Device: {name}")

    def _choose_device(self, device: str) -> None:
        """What "automatic" comes to is shown once a worklist is open."""
        self.preferences.device = device
        self.show_device(DEVICES.get(device, device))
        self.device_chosen.emit()


class ReviewerForm(dialogs.Form):
    def __init__(self, bar: StatusBar) -> None:
        super().__init__(bar, "Reviewer’s name", "Save")
        self._bar = bar
        self.name = QLineEdit(bar.preferences.reviewer, maxLength=60)
        self.name.setAccessibleName("Name")
        self.name.selectAll()
        self.name.textChanged.connect(lambda name: self.confirm.setEnabled(bool(name.strip())))
        self.fill("It is saved with each decision from now on.", self.name)

    def submit(self) -> None:
        self._bar.set_reviewer(self.name.text().strip())
        self._bar.preferences.save()
