import numpy as np
import pytest
import torch

from engine.scoring import compiling
from engine.storage import home

EXAMPLE = np.random.default_rng(0).random((1, 64), np.float32)


@pytest.fixture(autouse=True)
def bf16_processor(tmp_path, monkeypatch):
    """Where there is no bf16, OpenVINO takes the request and computes in float32."""
    monkeypatch.setenv("EYEDX_HOME", str(tmp_path))
    monkeypatch.setattr(compiling, "_native_precision", lambda core: "bf16")


@pytest.mark.parametrize(
    ("half", "tolerance", "kept"), [(True, 1, ".bf16"), (True, 0, ".f32"), (False, 1, ".f32")]
)
def test_half_precision_needs_leave_and_agreement_and_is_decided_once(
    monkeypatch, half, tolerance, kept
):
    monkeypatch.setattr(compiling, "HALF_TOLERANCE", tolerance)
    layer = torch.nn.Linear(64, 8).requires_grad_(False)
    (first,) = compiling.compiled("layer", lambda: layer, EXAMPLE, half)(EXAMPLE)
    assert first == pytest.approx(layer(torch.tensor(EXAMPLE)).numpy(), abs=0.05)
    assert [blob.suffixes[0] for blob in home("compiled").iterdir()] == [kept]
    (again,) = compiling.compiled("layer", pytest.fail, EXAMPLE, half)(EXAMPLE)
    assert np.array_equal(again, first)


def test_a_damaged_compiled_network_is_made_again():
    compiling.compiled("tanh", torch.nn.Tanh, EXAMPLE, False)
    (blob,) = home("compiled").iterdir()
    blob.write_bytes(blob.read_bytes()[:40])
    (answer,) = compiling.compiled("tanh", torch.nn.Tanh, EXAMPLE, False)(EXAMPLE)
    assert answer == pytest.approx(np.tanh(EXAMPLE), abs=1e-5)
