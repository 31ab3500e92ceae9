import threading
from dataclasses import replace

import huggingface_hub.constants
import pytest

from engine.errors import ModelError
from engine.jobs import finish
from engine.networks.backbones import BACKBONES
from engine.networks.weights import fetch, is_available, weights_file

ABSENT = replace(BACKBONES["deit-s"], name="absent", architecture="absent", revision="0" * 40)


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def test_without_a_network_the_message_says_where_to_put_the_file(offline):
    assert not is_available(ABSENT)
    with pytest.raises(ModelError, match=r"Connect to the internet.*absent\.safetensors"):
        finish(fetch(ABSENT))


def test_a_download_survives_another_process_finishing_it_first(monkeypatch, tmp_path):
    monkeypatch.setenv("EYEDX_HOME", str(tmp_path))
    turns, overtaken = iter([True, False]), threading.Event()

    def download(repository, file, revision, local_dir):
        local_dir.mkdir(exist_ok=True)
        (local_dir / file).write_bytes(b"weights")
        if next(turns):
            overtaken.wait(30)
        return local_dir / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    slower = fetch(ABSENT)
    next(slower)
    finish(fetch(ABSENT))
    overtaken.set()
    finish(slower)
    assert weights_file(ABSENT).read_bytes() == b"weights"


def test_a_fetched_backbone_needs_no_network(request):
    file = weights_file(BACKBONES["dinov2-s"])
    request.getfixturevalue("offline")
    assert is_available(BACKBONES["dinov2-s"])
    assert list(fetch(BACKBONES["dinov2-s"])) == []
    assert file.stat().st_size > 80e6
