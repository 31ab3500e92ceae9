import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

from engine.models.library import Library

# Runs the command with sockets refused, and then lists all that it imported.
WATCHED = """
import atexit, os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("NETWORK", arguments, file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(refuse)
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from engine.cli import main
main()
"""


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_every_file_gets_a_row_and_nothing_else_goes_to_standard_output(eyedx, clinic):
    outcome = eyedx("score", "clinic", "missing.jpg")
    photo, cut, missing = rows_of(outcome.out)
    assert not outcome.failed
    assert [photo[name] for name in ("patient", "eye", "model")] == ["1234", "left", "fundus"]
    assert photo["status"] == "ok" and photo["prediction"]
    assert all(0 <= float(photo[f"p_{label}"]) <= 1 for label in Library().get("fundus").labels)
    for row in (cut, missing):
        assert row["status"] == "unreadable" and Path(row["path"]).name in row["reason"]
        assert row["prediction"] == row["p_glaucoma"] == ""
    assert "passed over: 1" in outcome.err and "2 unreadable, 1 ok" in outcome.err


def test_a_file_gets_the_same_bytes_as_standard_output(eyedx, clinic, tmp_path):
    (clinic / "1234_left.jpg").rename("=2+3 眼.jpg")
    printed = eyedx("score", ".").out
    assert eyedx("score", ".", "--out", "new/out.csv", "--overlays", "maps").out == ""
    assert (tmp_path / "new" / "out.csv").read_bytes() == printed.encode()
    assert rows_of(printed)[0]["path"] == "./=2+3 眼.jpg"
    assert (tmp_path / "maps" / "=2+3 眼.overlay.png").exists()


@pytest.mark.parametrize(
    "option, value",
    [
        ("--out", "clinic/1234_left.jpg"),
        ("--out", "clinic"),
        ("--out", "clinic/notes.txt/out.csv"),
        ("--overlays", "clinic/1234_left.jpg"),
        ("--model", "retina"),
        ("--model", "clinic/cut.jpg"),
        ("--device", "abacus"),
    ],
)
def test_a_bad_option_is_named_before_any_work(eyedx, clinic, option, value):
    before = {path: path.read_bytes() for path in clinic.iterdir()}
    outcome = eyedx("score", "clinic", option, value)
    assert outcome.failed and Path(value).name in outcome.err
    assert "Scoring" not in outcome.err and outcome.out == ""
    assert {path: path.read_bytes() for path in clinic.iterdir()} == before


def test_an_empty_folder_gives_only_the_headings(eyedx):
    outcome = eyedx("score", ".")
    assert outcome.out.startswith("path,") and rows_of(outcome.out) == []
    assert "no images" in outcome.err and not outcome.failed


@pytest.fixture
def watched(eyedx, clinic, pytestconfig):
    """Runs a command in a process of its own, and gives the names of the modules that it loaded."""
    eyedx("score", clinic)  # the first use fetches and compiles

    def run(*arguments):
        command = [sys.executable, "-c", WATCHED, *map(str, arguments)]
        ran = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
        assert ran.returncode == 0, ran.stderr
        return set(ran.stderr.split())

    return run


def test_scoring_a_jpeg_uses_no_network_and_no_slow_library(watched, clinic):
    loaded = watched("score", clinic / "1234_left.jpg")
    slow = {"torch", "timm", "sklearn", "scipy", "matplotlib", "pydicom", "pywt", "typst"}
    assert "openvino" in loaded and not slow & loaded


def test_overlays_and_reports_use_no_network(watched, clinic, tmp_path):
    assert {"torch", "typst"} <= watched("report", clinic, "--out", tmp_path / "out")
