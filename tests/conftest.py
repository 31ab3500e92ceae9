import os
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def lasting_caches(pytestconfig):
    """Backbones and compiled networks are named by their content, so tests can share them."""
    return [pytestconfig.cache.mkdir(name) for name in ("backbones", "compiled")]


@pytest.fixture(autouse=True)
def eyedx_home(tmp_path_factory, monkeypatch, lasting_caches):
    """No test touches the user's own settings, models or worklists."""
    folder = tmp_path_factory.mktemp("home")
    for cache in lasting_caches:
        with suppress(OSError):  # Windows may not allow links; tests are then only slower
            (folder / cache.name).symlink_to(cache, target_is_directory=True)
    monkeypatch.setenv("EYEDX_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of real images. Tests that ask for it skip without it."""
    folder = os.environ.get("EYEDX_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("EYEDX_DATA does not name a folder of real images")
    return Path(folder).resolve()


@pytest.fixture
def full_disk():
    """Within `with full_disk():` the system refuses to write to any file."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def filled():
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return filled
