"""The Review tab. It is on screen before the engine is imported, and keeps requests until then."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.storage import home
from eyedx_gui import dialogs
from eyedx_gui.commands import Choice, Commands
from eyedx_gui.jobs import JobRunner
from eyedx_gui.preferences import Preferences
from eyedx_gui.review.welcome import SAMPLE, Welcome
from eyedx_gui.widgets import STRETCH, Banner, Label, column, holder, row

if TYPE_CHECKING:
    from eyedx_gui.review.workstation import Workstation

SLOW_IMPORTS = ("engine.records.backlog", "engine.imaging.overlays", "engine.imaging.frequency")


class ReviewTab(QWidget):
    ready = Signal(object)  # the Workstation

    def __init__(self, preferences: Preferences, commands: Commands, banner: Banner) -> None:
        super().__init__()
        self._preferences, self._commands = preferences, commands
        self.station: Workstation | None = None
        self._requests: list[Callable[[Workstation], None]] = []
        self.welcome = Welcome(commands)
        self._opening = holder(row(STRETCH, Label("Opening…", "muted"), STRETCH))
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self._opening)
        self.banner = banner
        self.setLayout(column(self.pages))

        commands.bind(
            open_folder=self._open_folder,
            add_files=lambda: self.open(dialogs.choose_files(self, "Add images")),
            paste=lambda: self.receive(QGuiApplication.clipboard().mimeData()),
            sample=partial(self.open, [SAMPLE]),
        )
        commands.offer("recent", self._recent_folders)
        self._importer = JobRunner(self)
        self._importer.finished.connect(self._build)
        self._importer.failed.connect(self.banner.alert)

    def start(self, paths: Sequence[Path]) -> None:
        """Open `paths`, or else the worklist that was open last time."""
        last = home("worklists") / self._preferences.worklist
        if paths:
            self.open(paths)
        elif self._preferences.worklist and last.is_dir():
            self._request(lambda station: station.opener.load(last))
        self._importer.start(lambda: [import_module(name) for name in SLOW_IMPORTS])

    def open(self, paths: Sequence[Path]) -> None:
        if paths:
            self._request(lambda station: station.opener.open(paths))

    def receive(self, offered: QMimeData | None) -> None:
        """Take what was dropped or pasted: files, or a picture."""
        if offered and (paths := local_paths(offered)):
            self.open(paths)
        elif offered and offered.hasImage():
            picture = QImage(offered.imageData())
            self._request(lambda station: station.opener.add_picture(picture))
        else:
            self.banner.say("There is no image to paste. Copy files or a picture first.")

    def _request(self, request: Callable[["Workstation"], None]) -> None:
        self.banner.say("")
        if self.station:
            request(self.station)
        else:
            self._requests.append(request)
            self._show_page()

    def _build(self) -> None:
        from eyedx_gui.review.workstation import Workstation

        self.station = station = Workstation(self._preferences, self._commands)
        self.pages.addWidget(station)
        station.session.opened.connect(self._show_page)
        station.session.failed.connect(self._fail)
        station.exporter.finished.connect(self.banner.say)
        station.opener.runner.busy_changed.connect(self._show_opening)
        self.ready.emit(station)
        while self._requests:
            self._requests.pop(0)(station)

    def _fail(self, message: str) -> None:
        self.banner.alert(message)
        self._show_page()

    def _show_opening(self, busy: bool) -> None:
        if busy and self.pages.currentWidget() is self.welcome:
            self.pages.setCurrentWidget(self._opening)

    def _show_page(self) -> None:
        if self.station and self.station.session.review:
            self.pages.setCurrentWidget(self.station)
            self.station.cases.table.setFocus()
        else:
            self.pages.setCurrentWidget(self._opening if self._requests else self.welcome)

    def _open_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Open a folder of images"):
            self.open([folder])

    def _recent_folders(self) -> Iterator[Choice]:
        for folder in self._preferences.recent_folders:
            yield folder, partial(self._open_recent, Path(folder))

    def _open_recent(self, folder: Path) -> None:
        if folder.is_dir():
            self.open([folder])
        else:
            self.banner.alert(f"{folder} is not there now. Its results are under File > Worklists.")


def local_paths(offered: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in offered.urls() if url.isLocalFile()]
