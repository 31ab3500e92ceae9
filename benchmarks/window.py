"""How soon the window is on screen, and how long it ever stalls.

python -m benchmarks.window DATA
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, Qt, QTimer

from engine.storage import home
from eyedx_gui.app import application
from eyedx_gui.jobs import JobRunner
from eyedx_gui.window import MainWindow

CASES = 50_000
FIRST_PAINT = """
import os
from eyedx_gui import app, window
window.MainWindow.paintEvent = lambda self, event: os._exit(0)
app.main()
"""


def seconds_to_run(code: str) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        times.append(time.perf_counter() - began)
    return min(times)


def watch(window: MainWindow, title: str, *steps: Callable[[], object]) -> None:
    """Do each step once the window is idle, and report the longest gap between timer ticks."""
    waiting, ticks, idle = list(steps), [time.perf_counter()], 0
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)

    def tick() -> None:
        nonlocal idle
        ticks.append(time.perf_counter())
        idle = 0 if any(runner.busy for runner in window.findChildren(JobRunner)) else idle + 1
        if idle > 10:
            idle = 0
            waiting.pop(0)() if waiting else loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    print(f"{title:<44} {ticks[-1] - ticks[0]:5.1f} s, longest stall {stall * 1000:4.0f} ms")


def write_long_worklist(source: Path, place: Path) -> None:
    """Real results, repeated under other patients' names."""
    from engine.records.database import Database

    with closing(Database(source / "worklist.sqlite")) as database:
        items = list(database.items())
    copies = (
        replace(item, id=key, case=replace(item.case, patient=f"P{key:05}"))
        for key, item in zip(range(1, CASES + 1), cycle(items))
    )
    with closing(Database(place / "worklist.sqlite")) as database, database.transaction():
        database.write_cases(copies)


def watch_training(window: MainWindow, folder: Path) -> None:
    from engine.models.recipes import RECIPES
    from engine.training.plan import Source
    from engine.training.runs import split_for

    wizard, small = window.training.built(), {"size": "56", "depth": "5", "epochs": "2"}
    settings, draft = RECIPES["lora"].settings.changed(small), wizard.draft
    opening = partial(wizard.data.open, Source(folder))
    watch(window, "Reading and checking labelled images", opening, wizard.forward_button.click)
    parts = split_for(settings, draft.dataset, draft.audit)

    def start() -> None:
        wizard.train.start(settings, parts)
        wizard._show(wizard.train)

    watch(window, "Training, and its results", start)


def main(data: Path) -> None:
    baseline, shown = seconds_to_run("import torch, timm"), seconds_to_run(FIRST_PAINT)
    print(f"Window on screen in {shown:.2f} s; importing torch and timm takes {baseline:.2f} s")
    app = application()
    window = MainWindow()
    window.show()
    watch(window, "Loading the engine")
    station, keys = window.review.station, window.commands.actions
    folder = data / "camera"
    watch(window, "Scoring the folder, and the first overlay", lambda: window.review.open([folder]))
    watch(window, "Stepping through cases", *[keys["next"].trigger] * 6)
    views = ("clahe", "red_free", "fourier", "wavelet", "original", "compare", "zoom_in", "compare")
    watch(window, "Every view", *(keys[name].trigger for name in views))

    from engine.records import shelf

    source, place = station.session.review.worklist.folder, shelf.new_place("Long")
    station.opener.close()
    write_long_worklist(source, place)
    shelf.delete(source)
    header = station.cases.header
    watch(window, f"Opening {CASES:,} cases", lambda: station.opener.load(place))
    searches = (partial(header.search.setText, text) for text in ("p", "p1", "p123", ""))
    clicks = (tile.click for tile in header.tiles.values())
    watch(window, "Filtering and searching them", *searches, *clicks)
    watch(window, "Deciding among them", *[keys["ungradable"].trigger] * 5, keys["sort"].trigger)
    watch(window, "Closing them", station.opener.delete)
    watch(window, "Opening the Train tab", lambda: window.tabs.setCurrentWidget(window.training))
    watch_training(window, data / "tvhl_pairs")
    window.close()
    app.quit()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:  # the user's worklists are left alone; caches are shared
        for name in ("backbones", "compiled"):
            Path(scratch, name).symlink_to(home(name), target_is_directory=True)
        os.environ["EYEDX_HOME"] = scratch
        main(Path(sys.argv[1]))
