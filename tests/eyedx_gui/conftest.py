import threading

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.records.items import files_of
from engine.scoring.scorer import Scorer
from eyedx_gui.jobs import JobRunner
from eyedx_gui.window import MainWindow

PATIENCE_MS = 300_000  # the first test may download and compile the backbone


class User:
    """Works the real window, by its keys and buttons."""

    def __init__(self, qtbot, paths):
        self.qtbot = qtbot
        self.window = MainWindow(paths)
        self.window.show()
        self.until(lambda: self.window.review.station)
        self.station = self.window.review.station
        self.session, self.viewer = self.station.session, self.station.viewer

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        for _ in range(2):  # painting asks for more work
            self.until(
                lambda: not any(runner.busy for runner in self.window.findChildren(JobRunner))
            )
            QApplication.processEvents()
        return self

    def _focused(self):
        front = QApplication.activeModalWidget() or self.window
        front.activateWindow()
        self.until(front.isActiveWindow)
        return front.focusWidget() or front

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self._focused(), QKeySequence(key))

    def type(self, text):
        QTest.keyClicks(self._focused(), text)

    def click(self, button):
        assert button.isVisible() and button.isEnabled()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(8, button.height() // 2))

    def choose(self, command, caption=None):
        if caption is None:
            return self.window.commands.actions[command].trigger()
        menu = self.window.commands.submenus[command]
        menu.aboutToShow.emit()
        return next(action for action in menu.actions() if action.text() == caption).trigger()

    def drop(self, *paths):
        offered = QMimeData()
        offered.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = Qt.DropAction.CopyAction, offered, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
        for event in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, event(QPointF(99, 99), *how))

    def item(self, name):
        items = self.worklist.all()
        return next(item for item in items if files_of(item.case)[-1].name == name)

    def select(self, name):
        table = self.station.cases.table
        self.until(lambda: self.item(name).id in self.session.review.listed)
        index = table.rows.index(self.session.review.listed.index(self.item(name).id))
        table.scrollTo(index)
        middle = table.visualRect(index).center()
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    @property
    def worklist(self):
        return self.session.review.worklist

    @property
    def listed(self):
        return [self.worklist.items[key].case.path.name for key in self.session.review.listed]

    @property
    def picture(self):
        return self.viewer.stage.picture

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    @property
    def banner(self):
        return self.window.banner.label.text()


@pytest.fixture(scope="session")
def shared_scorer():
    """Real scorers, kept from test to test while the models are the same, as loading is slow."""
    made = {}

    def scorer(model, device, library):
        models = [model] if model else library.models()
        key = repr([model is None, device, *((m.name, m.id, m.thresholds) for m in models)])
        if key not in made:
            if len(made) > 2:
                made.popitem()
            made[key] = Scorer(model, device, library)
        return made[key]

    return scorer


@pytest.fixture
def launch(qtbot, eyedx_home, shared_scorer, monkeypatch):
    monkeypatch.setattr("eyedx_gui.review.scoring.Scorer", shared_scorer)
    users = []

    def start(*paths):
        users.append(User(qtbot, paths))
        return users[-1]

    yield start
    for user in users:
        user.window.close()
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not (eyedx_home / "logs").exists(), (eyedx_home / "logs" / "errors.log").read_text()


@pytest.fixture(autouse=True)
def no_leaked_thread():
    """Every job runner must have been shut down by the end of its test."""
    yield
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("eyedx-")]
