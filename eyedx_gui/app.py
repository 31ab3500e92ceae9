"""`eyedx-gui [PATH...]`"""

import argparse
import multiprocessing
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from engine import __version__
from engine.errors import EyeDxError
from eyedx_gui.faults import describe
from eyedx_gui.review.welcome import ICON
from eyedx_gui.smoothness import tune_interpreter
from eyedx_gui.widgets import plain_tip
from eyedx_gui.window import MainWindow


def application() -> QApplication:
    tune_interpreter()
    app = QApplication(sys.argv[:1])
    app.setApplicationName("EyeDx")
    app.setDesktopFileName("eyedx")
    app.setWindowIcon(QIcon(str(ICON)))
    return app


def main() -> None:
    multiprocessing.freeze_support()
    parser = argparse.ArgumentParser(prog="eyedx-gui", description="Open the EyeDx window.")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="images or folders")
    parser.add_argument("--version", action="version", version=f"EyeDx {__version__}")
    paths = parser.parse_args().paths

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # safe, since every change is saved as it is made
    app = application()
    try:
        window = MainWindow(paths)
    except EyeDxError as error:
        QMessageBox.critical(None, "EyeDx", plain_tip(str(error)))
        sys.exit(f"eyedx-gui: {error}")

    def report(kind: type, error: BaseException, trace: TracebackType | None) -> None:
        window.banner.alert(describe(error))

    sys.excepthook = report
    window.show()
    sys.exit(app.exec())
