import threading

import pytest


@pytest.fixture(autouse=True)
def no_leaked_thread():
    """Every job runner must have been shut down by the end of its test."""
    yield
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("eyedx-")]
