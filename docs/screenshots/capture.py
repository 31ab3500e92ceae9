"""Retake the user guide's screenshots, of the sample photo: python docs/screenshots/capture.py"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, QTimer

from engine.storage import home
from eyedx_gui import theme
from eyedx_gui.app import application
from eyedx_gui.jobs import JobRunner
from eyedx_gui.review.welcome import SAMPLE
from eyedx_gui.window import MainWindow


def shoot(window: MainWindow, name: str) -> None:
    """Once all the work that the window has started is done."""
    while True:
        loop = QEventLoop()
        QTimer.singleShot(500, loop.quit)
        loop.exec()
        if not any(runner.busy for runner in window.findChildren(JobRunner)):
            break
    if window.banner.isVisible():
        sys.exit(window.banner.label.text())
    window.grab().save(str(Path(__file__).with_name(name)))


def main() -> None:
    app = application()
    window = MainWindow([SAMPLE])
    window.status.set_reviewer("grader-1")
    window.resize(1366, 768)
    window.show()
    theme.apply("light")
    shoot(window, "review.png")
    theme.apply("dark")
    window.commands.actions["fourier"].trigger()
    shoot(window, "fourier.png")
    window.close()
    app.quit()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as scratch:  # so that no worklist or model of the user's is shown
        for name in ("backbones", "compiled"):
            Path(scratch, name).symlink_to(home(name), target_is_directory=True)
        os.environ["EYEDX_HOME"] = scratch
        main()
