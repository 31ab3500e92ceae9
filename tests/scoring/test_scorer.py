import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from engine.errors import EyeDxError, ModelError
from engine.imaging.cases import Case
from engine.imaging.preparation import Preparation, restore
from engine.imaging.reading import read_image
from engine.jobs import finish
from engine.models.library import Library
from engine.scoring import runtime
from engine.scoring.devices import choose_device
from engine.scoring.results import Status
from engine.scoring.scorer import Scorer
from engine.storage import ASSETS

SAMPLE = ASSETS / "sample_retina.jpg"


@pytest.fixture
def scorer():
    return Scorer(device="cpu")


@pytest.fixture
def saved(tmp_path):
    def save(pixels, name="eye.png"):
        Image.fromarray(np.ascontiguousarray(pixels, np.uint8)).save(tmp_path / name)
        return Case(tmp_path / name)

    return save


@pytest.fixture(scope="module")
def retina():
    return read_image(SAMPLE, 448)


def test_a_case_gets_the_same_numbers_alone_and_among_bad_files(scorer, tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "cut.jpg").write_bytes(SAMPLE.read_bytes()[:20_000])
    paths = [tmp_path / "empty.jpg", SAMPLE, tmp_path / "cut.jpg", tmp_path / "gone.jpg"]
    batch = list(scorer.score(map(Case, paths)))
    assert [result.status for result in batch] == ["unreadable", "ok", "unreadable", "unreadable"]
    assert all(path.name in r.reason for path, r in zip(paths, batch, strict=True) if r.reason)
    assert list(Scorer(device="cpu").score([Case(SAMPLE)])) == [batch[1]]


def test_what_is_no_colour_fundus_photo_gets_no_prediction(scorer, saved, retina):
    noise = np.random.default_rng(0).integers(256, size=(300, 400, 3))
    page = cv2.putText(np.full((600, 500, 3), 255, np.uint8), "Referral", (40, 90), 0, 2, 0, 3)
    cases = [saved(retina[..., 1], "red-free.png"), saved(noise, "noise.png"), saved(page)]
    results = list(scorer.score(cases))
    assert {(r.status, r.prediction) for r in results} == {(Status.WRONG_TYPE, ())}
    assert "red-free" in results[0].reason


def test_a_spoiled_photo_keeps_its_scores_apart(scorer, saved, retina):
    blurred, dark = cv2.GaussianBlur(retina, (0, 0), 12), retina * 0.12
    results = list(scorer.score([saved(blurred, "blurred.png"), saved(dark)]))
    assert [result.status for result in results] == [Status.UNGRADABLE] * 2
    assert "cataract" in results[0].reason
    assert "dark" in results[1].reason
    assert all(r.withheld and not r.probabilities and not r.prediction for r in results)


def test_an_external_eye_is_told_that_a_canine_model_is_needed(scorer, data):
    (result,) = scorer.score([Case(data / "external_eye/cataract/10.jpg")])
    assert (result.status, result.kind) == (Status.WRONG_TYPE, "external_eye")
    assert "canine model" in result.reason


def test_maps_depend_on_the_label_and_on_the_weights(scorer, tmp_path):
    def likeness(one, other):
        return np.corrcoef(one.heat.ravel(), other.heat.ravel())[0, 1]

    (result,) = scorer.score([Case(SAMPLE)])
    glaucoma, retinopathy = scorer.explain(result, ["glaucoma", "diabetic_retinopathy"])
    assert likeness(glaucoma, retinopathy) < 0.8

    model = Library().get("fundus")
    weights = model.weights()
    weights["head.classifier.2.weight"] = weights["head.classifier.2.weight"][:, ::-1]
    scrambled = Scorer(model.save_new(tmp_path / "m.eyedx", weights), "cpu")
    (other,) = scrambled.explain(next(scrambled.score([Case(SAMPLE)])), ["glaucoma"])
    assert likeness(glaucoma, other) < 0.8
    with pytest.raises(ModelError, match="It has: "):
        scorer.explain(result, ["gout"])


@pytest.mark.parametrize("margins", [(0, 0, 500, 100), (300, 20, 0, 0), (-90, -90, 200, 200)])
def test_heat_lands_on_the_spot_that_the_network_saw(retina, margins):
    top, bottom, left, right = margins
    photo = retina[max(-top, 0) : len(retina) + min(bottom, 0)]
    photo = cv2.copyMakeBorder(photo, max(top, 0), max(bottom, 0), left, right, cv2.BORDER_CONSTANT)
    spot = np.array([left + 470, top + 250])
    cv2.circle(photo, spot.tolist(), 10, (255, 255, 255), -1)
    preparation = Preparation(224, crop_field=True)
    seen = (preparation(photo)[..., 2] > 220).astype(np.float32)
    heat = restore(seen, preparation.box(photo), photo.shape)
    assert heat.shape[1] / heat.shape[0] == pytest.approx(photo.shape[1] / photo.shape[0], 0.01)
    centre = np.argwhere(heat > 0.5).mean(0)[::-1] * len(photo) / len(heat)
    assert centre == pytest.approx(spot, abs=5)


def test_a_removed_models_result_cannot_be_explained_by_another(scorer):
    (result,) = scorer.score([Case(SAMPLE)])
    with pytest.raises(ModelError, match="no longer installed"):
        scorer.explain(replace(result, model_id="0"))


def test_once_compiled_scoring_needs_no_torch_and_opens_no_connection(scorer):
    list(scorer.score([Case(SAMPLE)]))
    program = (
        "import sys, atexit; sys.addaudithook(lambda event, _: event in ('socket.connect', "
        "'socket.getaddrinfo') and print('NETWORK')); "
        "atexit.register(lambda: print('torch' in sys.modules)); "
        "from engine.cli import main; main()"
    )
    command = [sys.executable, "-c", program, "score", SAMPLE, "--device", "cpu"]
    lines = subprocess.run(command, capture_output=True, text=True, env=os.environ).stdout.split()
    assert ",ok," in lines[1]
    assert lines[2:] == ["False"]


def test_a_failing_gpu_hands_over_to_the_cpu_with_a_notice(scorer, monkeypatch):
    def full(*_):
        raise RuntimeError("CUDA out of memory")

    monkeypatch.setattr(runtime, "choose_device", lambda _: "cuda")
    monkeypatch.setattr(runtime, "on_torch", full)
    on_gpu = Scorer()
    assert list(on_gpu.score([Case(SAMPLE)])) == list(scorer.score([Case(SAMPLE)]))
    assert on_gpu.device_name == "CPU"
    assert "GPU failed" in on_gpu.notice


def test_the_torch_path_of_a_gpu_gives_the_compiled_numbers(monkeypatch):
    monkeypatch.setattr("engine.scoring.compiling._native_precision", lambda core: "f32")
    (compiled,) = Scorer(device="cpu").score([Case(SAMPLE)])
    monkeypatch.setattr(
        runtime,
        "compiled",
        lambda _, build, example, half: runtime.on_torch(build(), "cpu", example),
    )
    (eager,) = Scorer(device="cpu").score([Case(SAMPLE)])
    assert eager.probabilities == pytest.approx(compiled.probabilities, abs=1e-3)


def test_waiting_calls_share_a_full_batch_and_each_gets_its_own_row(monkeypatch):
    import torch

    class Doubling(torch.nn.Module):
        def forward(self, batch):
            batches.append(batch[:, 0].tolist())
            while len(on_gpu._waiting) < 3 and len(batches) == 1:  # the others arrive meanwhile
                time.sleep(0.01)
            return 2 * batch

    batches, on_torch = [], runtime.on_torch
    monkeypatch.setattr(runtime, "choose_device", lambda _: "cuda")
    monkeypatch.setattr(runtime, "on_torch", lambda module, _, x: on_torch(module, "cpu", x))
    on_gpu = runtime.Runtime()

    def double(number):
        while number and not batches:
            time.sleep(0.01)
        return on_gpu.run("doubling", Doubling, np.array([number]))[0].item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(double, range(4))) == [0, 2, 4, 6]
    assert [set(batch) for batch in batches] == [{0}, {1, 2, 3}]
    assert {len(batch) for batch in batches} == {runtime.CUDA_BATCH}


def test_an_unknown_device_is_refused():
    with pytest.raises(EyeDxError, match="auto, cpu, cuda, mps"):
        choose_device("tpu")


def test_a_pair_a_scan_and_a_volume_go_to_macula(scorer, data, tmp_path):
    photo, scan = data / "tvhl_pairs/cfp/1223_OD_f_1.jpg", data / "tvhl_pairs/oct/1223_OD_o_1.jpg"
    slices = [Image.open(scan).resize((400, 256))] * 5
    slices[3] = Image.open(data / "kermany/cnv/CNV-1016042-1.jpeg").resize((400, 256))
    slices[0].save(tmp_path / "volume.tif", save_all=True, append_images=slices[1:])
    cases = finish(scorer.cases([photo, scan, tmp_path / "volume.tif"]))
    alone, pair, volume = scorer.score(cases)
    assert [each.model for each in (alone, pair, volume)] == ["fundus", "macula", "macula"]
    assert [each.stream for each in scorer.explain(pair, ["dme"])] == ["photo", "scan"]
    assert (volume.abnormal, volume.deciding_slices[0], len(volume.slices)) == (True, 3, 5)
    assert scorer.explain(volume, [volume.leading_label])[0].frame == 3

    macula = Scorer(Library().get("macula"), "cpu")
    assert finish(macula.cases([photo, scan])) == [pair.case]
    assert next(macula.score([Case(photo)])).status is Status.WRONG_TYPE


def test_a_backbone_that_cannot_be_had_holds_up_only_its_own_model(monkeypatch):
    fundus = Library().get("fundus")
    gated = replace(fundus.settings, backbone="retfound-oct", kind="oct", streams="scan")
    Library().install(replace(fundus, name="gated", settings=gated))
    finish(Scorer(fundus).warm_up())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    scorer = Scorer(device="cpu")
    finish(scorer.warm_up())
    assert next(scorer.score([Case(SAMPLE)])).status is Status.OK
