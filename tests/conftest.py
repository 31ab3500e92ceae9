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


@pytest.fixture(scope="session")
def spotted(tmp_path_factory):
    """A split data set made from the sample photo: `healthy`, and `spotted` with bright patches."""
    import cv2
    import numpy as np

    from engine.imaging.reading import read_image
    from engine.storage import ASSETS
    from engine.training.dataset import Dataset, Sample

    folder, random = tmp_path_factory.mktemp("spotted"), np.random.default_rng(0)
    retina = cv2.resize(read_image(ASSETS / "sample_retina.jpg", 320), (320, 320))[..., ::-1]
    samples = []
    for number, side in enumerate(["train"] * 20 + ["val"] * 8 + ["test"] * 6):
        # Each is turned and scaled its own way, or the audit would call them all copies.
        turn = cv2.getRotationMatrix2D((160, 160), 13 * number, 1 - number / 170)
        image, ill = cv2.warpAffine(retina, turn, (320, 320)), number % 2
        for centre in random.integers(90, 230, (7 * ill, 2)):
            cv2.circle(image, centre.tolist(), 13, (110, 225, 245), -1)
        path = folder / f"{number}.png"
        cv2.imwrite(str(path), image)
        samples.append(Sample(path, (1.0 - ill, float(ill)), split=side, group=str(number)))
    return Dataset(folder, ("healthy", "spotted"), tuple(samples))


@pytest.fixture(scope="session")
def tiny():
    """A recipe's settings, on a network small enough to train in a second."""
    from dataclasses import replace

    from engine.models.recipes import RECIPES

    def settings(recipe, **changes):
        small = {"size": 56, "depth": 2, "frozen_blocks": 0, "batch_size": 8, "epochs": 1}
        small |= (
            {"backbone": "rht", "size": 32} if recipe == "rht-net" else {"backbone": "dinov2-s"}
        )
        return replace(RECIPES[recipe].settings, **small | changes)

    return settings
