import runpy
import sys

import pytest


@pytest.fixture
def start(pytestconfig):
    return runpy.run_path(str(pytestconfig.rootpath / "packaging" / "start.py"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks Qt's libraries")
def test_a_library_that_cannot_be_installed_is_named_in_the_line_to_run(
    start, tmp_path, monkeypatch
):
    refusing = tmp_path / "apt-get"
    refusing.write_text("#!/bin/sh\nexit 100\n")
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    start["QT_LIBRARIES"].clear()
    start["QT_LIBRARIES"].update({"libc.so.6": "libc6", "libabsent.so.1": "libabsent1"})
    with pytest.raises(SystemExit, match="sudo apt-get install -y libabsent1\n"):
        start["install_system_packages"]()


def test_an_unknown_command_shows_the_known_ones_and_installs_nothing(start, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["start.py", "--help"])
    with pytest.raises(SystemExit, match=r"start\.py app"):
        start["main"]()
