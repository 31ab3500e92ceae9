"""Use the built app as a new user would: from another folder, with an empty home and no Python.

    python packaging/smoke.py [BUNDLE] [--keep FOLDER]

docs/packaging.md says how to run it with no network.
"""

import argparse
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from smoke_images import make_classes, make_clinic

DIST = Path(__file__).resolve().parent.parent / "dist"
PROGRAMS = DIST / ("EyeDx.app/Contents/MacOS" if sys.platform == "darwin" else "EyeDx")
PATIENCE = 300  # seconds


class App:
    def __init__(self, programs: Path, place: Path) -> None:
        self.programs, self.place, self.home = programs, place, place / "home"
        self.home.mkdir(parents=True)
        needed = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "USERNAME", "TEMP")
        self.environment = {name: os.environ[name] for name in needed if name in os.environ}
        self.environment |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.environment |= {"EYEDX_HOME": str(self.home / "EyeDx"), "PATH": str(self.home)}

    def start(self, program: str, *arguments: str, output: int | None = None) -> subprocess.Popen:
        command = [str(self.programs / program), *arguments]
        return subprocess.Popen(command, cwd=self.place, env=self.environment, stdout=output)

    def run(self, line: str) -> str:
        print(f"eyedx {line}", flush=True)
        console = "eyedx" if sys.platform == "linux" else "eyedx-cli"
        process = self.start(console, *line.split(), output=subprocess.PIPE)
        output = process.communicate()[0].decode()
        assert process.returncode == 0, f"it ended with status {process.returncode}"
        return output

    def score(self, arguments: str) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.run(f"score {arguments}"))))


def check_window(app: App) -> None:
    began, window = time.monotonic(), app.start("EyeDx", "clinic")

    def wait_for(event: str, has_happened: Callable[[], bool]) -> None:
        while not has_happened():
            assert window.poll() is None, f"the window closed with status {window.returncode}"
            assert time.monotonic() - began < PATIENCE, f"no {event} came"
            time.sleep(0.05)
        print(f"{event}: {time.monotonic() - began:.1f} s", flush=True)

    def is_on_screen() -> bool:
        search = ["xdotool", "search", "--onlyvisible", "--name", "EyeDx"]
        return subprocess.run(search, capture_output=True).returncode == 0

    def has_saved(text: str) -> bool:
        # The window holds the database's lock, so look into its journal.
        journals = app.home.glob("EyeDx/worklists/*/worklist.sqlite-wal")
        return any(text.encode() in journal.read_bytes() for journal in journals)

    try:
        if shutil.which("xdotool"):
            wait_for("window", is_on_screen)
        wait_for("first result", lambda: has_saved('"status": "ok"'))
        wait_for("pair's result", lambda: has_saved('"model": "macula"'))
        if shutil.which("import"):
            time.sleep(15)  # for the overlay
            subprocess.run(["import", "-window", "root", app.place / "window.png"], check=True)
        assert window.poll() is None, f"the window closed with status {window.returncode}"
    finally:
        window.kill()
        window.wait()
    assert not any(log.stat().st_size for log in app.home.glob("EyeDx/logs/*")), "a fault is logged"


def check_exports(app: App) -> None:
    app.run("report --worklist clinic --out reports")
    assert (app.place / "reports" / "1001.pdf").read_bytes().startswith(b"%PDF")

    rows = app.score("clinic --overlays overlays")
    assert [(row["patient"], row["model"], row["status"]) for row in rows] == [
        ("1001", "fundus", "ok"),
        ("1001", "macula", "ok"),
        ("", "", "unreadable"),
        ("1002", "fundus", "ok"),
    ], rows
    assert rows[1]["paired_path"].endswith("1001_left_oct.png")
    for stem in ("1001_left", "1001_left_oct", "photo"):
        assert (app.place / "overlays" / f"{stem}.overlay.png").is_file()


def check_training(app: App) -> None:
    app.run("train shapes --recipe quick --out shapes.eyedx")
    app.run("models import shapes.eyedx --name shapes")
    assert "shapes" in [model["name"] for model in json.loads(app.run("models --json"))]
    calls = [row["prediction"] for row in app.score("shapes/ellipse --model shapes")]
    assert calls.count("ellipse") > 0.7 * len(calls), calls

    app.run("train shapes --recipe lora --size 112 --epochs 1 --out tuned.eyedx")
    assert any(row["status"] == "ok" for row in app.score("shapes/ellipse --model tuned.eyedx"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Smoke-test the built app.")
    parser.add_argument("bundle", nargs="?", type=Path, default=PROGRAMS, help="holds its programs")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave all that is made")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        app = App(options.bundle.resolve(), (options.keep or Path(scratch)).resolve())
        make_clinic(app.place / "clinic")
        make_classes(app.place / "shapes")
        for check in (check_window, check_exports, check_training):
            check(app)
    print("The bundle passed its smoke test.")


if __name__ == "__main__":
    main()
