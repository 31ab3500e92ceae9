"""The main window: tabs, menus and the status bar."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QLineEdit, QMainWindow, QTabWidget, QWidget

from engine import DISCLAIMER, __version__
from eyedx_gui import dialogs, theme
from eyedx_gui.commands import Commands
from eyedx_gui.jobs import shut_down_runners
from eyedx_gui.preferences import Preferences
from eyedx_gui.review.tab import ReviewTab, local_paths
from eyedx_gui.widgets import (
    Banner,
    Button,
    ElidedLabel,
    Label,
    ProgressStrip,
    column,
    holder,
    plain_caption,
)

if TYPE_CHECKING:
    from eyedx_gui.review.scoring import Device
    from eyedx_gui.review.workstation import Workstation

THEMES = {"system": "As the system", "light": "Light", "dark": "Dark"}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}


class LazyTab(QWidget):
    """Its content is imported and built on the first visit."""

    def __init__(self, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._build = build
        self.content: Any = None

    def built(self) -> Any:
        if not self.content:
            self.content = self._build()
            self.setLayout(column(self.content))
        return self.content


class MainWindow(QMainWindow):
    def __init__(self, paths: Sequence[Path] = ()) -> None:
        super().__init__()
        self.preferences = preferences = Preferences.load()
        theme.apply(preferences.theme)
        self.setWindowTitle("EyeDx")
        self.setAcceptDrops(True)
        self.resize(1360, 820)
        self.restoreGeometry(QByteArray.fromHex(preferences.geometry.encode()))
        self.commands = commands = Commands(self)
        self.banner: Banner = Banner(Button("Dismiss", lambda: self.banner.say(""), "quiet"))
        self.banner.setObjectName("wide")
        self.review = ReviewTab(preferences, commands, self.banner)
        self.models = LazyTab(self._build_models)
        self.tabs = QTabWidget(accessibleName="Sections")
        self.tabs.addTab(self.review, "Review")
        self.tabs.addTab(self.models, "Models")
        layout = column(self.tabs, self.banner, spacing=0)
        layout.setStretch(0, 1)
        self.setCentralWidget(holder(layout))

        self.message, self.device = ElidedLabel(role="caption"), Label(role="caption")
        self.reviewer = commands.button("reviewer", "", "status")
        self._show_reviewer()
        self._show_device_choice()
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(10, 0, 10, 0)
        bar.addWidget(self.message, 1)
        for widget in (Label(DISCLAIMER, "caption"), self.reviewer, self.device):
            bar.addPermanentWidget(widget)

        commands.bind(
            quit=self.close,
            reviewer=lambda: dialogs.present(ReviewerForm(self)),
            shortcuts=lambda: dialogs.present(commands.help_sheet(self)),
            about=self._about,
        )
        commands.offer_one_of("theme", THEMES, preferences.theme, self._choose_theme)
        commands.offer_one_of("device", DEVICES, preferences.device, self._choose_device)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.tabs.currentChanged.connect(self._visit)
        self.review.ready.connect(self._connect_station)
        self.review.start(paths)

    def _connect_station(self, station: "Workstation") -> None:
        exporting = ProgressStrip(station.exporter)
        exporting.setFixedWidth(320)
        self.tabs.setCornerWidget(exporting)
        exporting.hide()
        station.session.said.connect(self.message.setText)
        station.session.closing.connect(self.message.clear)
        station.session.scoring.device_known.connect(self._show_device)
        station.opener.runner.busy_changed.connect(self._show_review)
        station.result.import_model.connect(self._import_model)

    # Tabs

    def _visit(self) -> None:
        tab = self.tabs.currentWidget()
        self.commands.suspend_review(tab is not self.review)
        if isinstance(tab, LazyTab):
            tab.built()

    def _show_review(self) -> None:
        self.tabs.setCurrentWidget(self.review)

    def _build_models(self) -> QWidget:
        from engine.models.library import Library
        from eyedx_gui.models.tab import ModelsTab

        tab = ModelsTab(Library())
        tab.models_changed.connect(self._reload_models)
        return tab

    def _import_model(self) -> None:
        self.tabs.setCurrentWidget(self.models)
        self.models.built().import_model()

    def _reload_models(self) -> None:
        if self.review.station:
            self.review.station.session.reload_models()

    # Preferences

    def _choose_theme(self, mode: str) -> None:
        self.preferences.theme = mode
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(self.preferences.theme)

    def _choose_device(self, device: str) -> None:
        self.preferences.device = device
        self._show_device_choice()
        self._reload_models()

    def _show_device_choice(self) -> None:
        """Which device that comes to is known once something has been scored."""
        self._notice = ""
        self.device.setText(f"Device: {DEVICES.get(self.preferences.device, '')}")

    def _show_device(self, device: "Device") -> None:
        self.device.setText(f"Device: {device.name}")
        if device.notice and device.notice != self._notice:
            self._notice = device.notice
            self.banner.say(device.notice, "caution")

    def set_reviewer(self, name: str) -> None:
        self.preferences.reviewer = name
        self.preferences.save()
        self._show_reviewer()

    def _show_reviewer(self) -> None:
        self.reviewer.setText(plain_caption(f"Reviewer: {self.preferences.reviewer}"))

    def _about(self) -> None:
        about = dialogs.Form(self, "About EyeDx", "Close")
        text = (
            "Scores and explains eye images, on this computer alone. The code is under the "
            "Apache 2.0 licence, and each model’s card gives the terms of its data."
        )
        about.fill(f"Version {__version__}", Label(text, wrap=True))
        dialogs.present(about)

    # Events

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        offered = event.mimeData()
        if self.tabs.currentWidget() is self.review and (
            local_paths(offered) or offered.hasImage()
        ):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the source delete them
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.review.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.preferences.geometry = bytes(self.saveGeometry().toHex().data()).decode()
        if station := self.review.station:
            if station.session.review:
                self.preferences.pane_widths = station.sizes()
            station.session.show(None)
        self.preferences.save()
        self.hide()
        shut_down_runners(self)


class ReviewerForm(dialogs.Form):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, "Reviewer’s name", "Save")
        self._window = window
        self.name = QLineEdit(window.preferences.reviewer, maxLength=60, accessibleName="Name")
        self.name.selectAll()
        self.name.textChanged.connect(lambda name: self.confirm.setEnabled(bool(name.strip())))
        self.fill("It is saved with each decision from now on.", self.name)

    def submit(self) -> None:
        self._window.set_reviewer(self.name.text().strip())
