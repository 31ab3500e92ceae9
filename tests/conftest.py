import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def eyedx_home(tmp_path_factory, monkeypatch):
    """No test touches the user's own settings, models or worklists."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("EYEDX_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of real images. Tests that ask for it skip without it."""
    folder = os.environ.get("EYEDX_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("EYEDX_DATA does not name a folder of real images")
    return Path(folder).resolve()
