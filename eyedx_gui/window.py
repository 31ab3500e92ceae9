"""The main window, which joins the tabs to each other."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QTabWidget, QWidget

from engine import __version__
from eyedx_gui import dialogs, theme
from eyedx_gui.commands import Commands
from eyedx_gui.jobs import shut_down_runners
from eyedx_gui.preferences import Preferences
from eyedx_gui.review.tab import ReviewTab, local_paths
from eyedx_gui.status import StatusBar
from eyedx_gui.widgets import Banner, Button, ProgressStrip, column, holder

if TYPE_CHECKING:
    from engine.records.entries import Entry
    from eyedx_gui.review.scoring import Device
    from eyedx_gui.review.workstation import Workstation

FIRST_SIZE = QSize(1440, 880)
THEMES = {"system": "As the system", "light": "Light", "dark": "Dark"}
ABOUT = (
    f"EyeDx {__version__}\n\nScores and explains eye images, on this computer alone. The code is "
    "under the Apache 2.0 licence, and each model’s card gives the terms of its data."
)
STILL_TRAINING = "A model is being trained. If you quit, you can resume it next time."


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
        self._notice = ""
        self._apply_theme()
        self.setWindowTitle("EyeDx")
        self.setAcceptDrops(True)
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - QSize(8, 40)))
        self.restoreGeometry(QByteArray.fromHex(preferences.geometry.encode()))

        self.commands = commands = Commands(self)
        self.banner: Banner = Banner(Button("Dismiss", lambda: self.banner.say(""), "quiet"))
        self.banner.setObjectName("wide")
        self.review = ReviewTab(preferences, commands, self.banner)
        self.training, self.models = LazyTab(self._build_training), LazyTab(self._build_models)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Sections")
        self.tabs.addTab(self.review, "Review")
        self.tabs.addTab(self.training, "Train")
        self.tabs.addTab(self.models, "Models")
        layout = column(self.tabs, self.banner, spacing=0)
        layout.setStretch(0, 1)
        self.setCentralWidget(holder(layout))
        self.status = StatusBar(preferences, commands)
        self.setStatusBar(self.status)

        commands.bind(
            quit=self.close,
            shortcuts=lambda: dialogs.present(commands.help_sheet(self)),
            about=lambda: dialogs.inform(self, ABOUT),
        )
        commands.offer_one_of("theme", THEMES, preferences.theme, self._choose_theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.status.device_chosen.connect(self._reload_models)
        self.tabs.currentChanged.connect(self._visit)
        self.review.ready.connect(self._connect_station)
        self.review.start(paths)

    def _connect_station(self, station: "Workstation") -> None:
        exporting = ProgressStrip(station.exporter)
        exporting.setFixedWidth(320)
        self.tabs.setCornerWidget(exporting)
        exporting.hide()
        station.session.said.connect(self.status.message.setText)
        station.session.closing.connect(self.status.message.clear)
        station.session.scoring.device_known.connect(self._show_device)
        station.opener.runner.busy_changed.connect(self._show_review)
        station.result.import_model.connect(lambda: self._go_to(self.models).import_model())
        station.result.train_canine.connect(lambda: self._go_to(self.training).start_task("canine"))

    # Tabs

    def _visit(self) -> None:
        tab = self.tabs.currentWidget()
        self.commands.suspend_review(tab is not self.review)
        if isinstance(tab, LazyTab):
            tab.built()

    def _go_to(self, tab: LazyTab) -> Any:
        self.tabs.setCurrentWidget(tab)
        return tab.built()

    def _show_review(self) -> None:
        self.tabs.setCurrentWidget(self.review)

    def _build_training(self) -> QWidget:
        from engine.models.library import Library
        from eyedx_gui.training.wizard import TrainingWizard

        wizard = TrainingWizard(Library(), self._reviewed_entries, lambda: self.preferences.device)
        wizard.model_installed.connect(self._take_up_new_model)
        return wizard

    def _build_models(self) -> QWidget:
        from engine.models.library import Library
        from eyedx_gui.models.tab import ModelsTab

        tab = ModelsTab(Library())
        tab.models_changed.connect(self._reload_models)
        return tab

    def _reviewed_entries(self) -> list["Entry"]:
        return self.review.station.reviewed_entries() if self.review.station else []

    def _take_up_new_model(self) -> None:
        if self.models.content:
            self.models.content.refresh()
        self._reload_models()

    def _reload_models(self) -> None:
        self._notice = ""
        if self.review.station:
            self.review.station.session.reload_models()

    def _show_device(self, device: "Device") -> None:
        self.status.show_device(device.name)
        if device.notice and device.notice != self._notice:
            self._notice = device.notice
            self.banner.say(device.notice, "caution")

    def _choose_theme(self, mode: str) -> None:
        self.preferences.theme = mode
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(self.preferences.theme)

    # Events

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        has_images = local_paths(event.mimeData()) or event.mimeData().hasImage()
        if has_images and self.tabs.currentWidget() is self.review:
            _accept_a_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        _accept_a_copy(event)
        self.review.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.training.content and self.training.content.busy:
            event.ignore()
            dialogs.confirm(self, STILL_TRAINING, "Quit", self._stop_training_and_close)
            return
        self.preferences.geometry = bytes(self.saveGeometry().toHex().data()).decode()
        if station := self.review.station:
            if station.session.review:
                self.preferences.pane_widths = station.sizes()
            station.session.show(None)
        self.preferences.save()
        shut_down_runners(self)

    def _stop_training_and_close(self) -> None:
        self.training.content.shutdown()
        self.close()


def _accept_a_copy(event: QDropEvent) -> None:
    """Never a move, after which the program that they came from would delete the files."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
