"""Pairs, volumes and external eyes, with small untrained models on real images."""

import shutil

import pytest
import torch
from PIL import Image

from engine.imaging.reading import read_image
from engine.models.building import new_network, own_weights
from engine.models.calibration import Calibration
from engine.models.library import Library
from engine.models.model import Model
from engine.models.profile import Profile
from engine.models.settings import Settings
from engine.scoring.recognition import appearance
from engine.scoring.results import Status
from engine.scoring.runtime import Runtime
from eyedx_gui import dialogs


@pytest.fixture
def model_file(tmp_path):
    def make(name, profile=None, **choices):
        torch.manual_seed(0)
        settings = Settings(size=98, depth=2, tuning="frozen", **choices)
        weights = own_weights(new_network(settings, 2), settings)
        calibration = Calibration((1, 1), (0, 0))
        model = Model(name, ("normal", "disease"), False, settings, calibration, profile=profile)
        arrays = {key: value.detach().numpy() for key, value in weights.items()}
        return model.save_new(tmp_path / f"{name}.eyedx", arrays).file

    return make


@pytest.fixture
def pair_model(model_file):
    file = model_file("pairs", kind="fundus", streams="photo+scan", drop_photo=0.2)
    Library().install(Model.load(file))
    Library().set_default("pairs")


@pytest.fixture
def scans(data):
    return sorted((data / "kermany").rglob("*.jp*g"))[:3]


def test_a_pair_is_shown_side_by_side_and_can_be_parted_and_rejoined(
    launch, pair_model, two_photos, scans
):
    shutil.copy(scans[0], two_photos / "7_left_oct.jpg")
    user = launch(two_photos).settle()
    user.select("7_left_oct.jpg")
    photo, scan = user.settle().picture.panes
    assert (photo.layer.map.stream, scan.layer.map.stream) == ("photo", "scan")
    assert user.item("7_left.jpg").result.model == "fundus"
    user.press("A")

    user.select("7_left_oct.jpg")
    user.press("P")
    alone = user.settle().session.item
    assert not alone.case.paired_path and alone.result.sources == ("scan",) and not alone.decision
    user.press("P")
    assert user.dialog.candidates.count() == 1, "the other eye is not offered"
    user.press("Return")
    assert user.settle().session.item.case.path.name == "7_left.jpg" and user.session.item.decision


def test_a_volume_opens_on_its_deciding_slice(launch, pair_model, scans, tmp_path):
    first, *others = (Image.open(scan).resize((512, 496)) for scan in scans)
    first.save(tmp_path / "volume.tif", save_all=True, append_images=others)
    user = launch(tmp_path / "volume.tif").settle()
    deciding = user.session.item.result.deciding_slices[0]
    assert user.picture.panes[0].layer.map.frame == deciding
    assert len(user.viewer.slice_strip.bars.values) == 3
    user.press("Right" if deciding < 2 else "Left")
    [pane] = user.settle().picture.panes
    assert pane.source[1] == pane.layer.map.frame != deciding


def test_a_case_can_be_given_to_another_model(launch, pair_model, two_photos):
    user = launch(two_photos / "7_left.jpg").settle()
    user.press("A")
    user.choose("rescore_case", "pairs")
    refused = user.settle().session.item
    assert (refused.result.model, refused.result.status) == ("pairs", Status.WRONG_TYPE)
    assert refused.decision and "another model" in user.station.decision.signature.text()
    user.choose("rescore_shown", "The right model for each image")
    assert user.settle().session.item.result.model == "fundus"


def test_a_changed_threshold_is_pointed_out_and_can_be_applied(launch, two_photos):
    user = launch(two_photos / "7_left.jpg").settle()
    assert not user.station.result.outdated.isVisible()
    Library().set_thresholds("fundus", {"glaucoma": 0.9876})
    user.session.reload_models()
    user.settle().click(user.station.result.again)
    assert user.settle().session.item.result.thresholds["glaucoma"] == 0.9876
    assert not user.station.result.outdated.isVisible()


def test_an_external_eye_leads_to_a_canine_model_and_then_goes_to_it(
    launch, model_file, data, monkeypatch
):
    eye = data / "external_eye" / "cataract" / "10.jpg"
    user = launch(eye).settle()
    assert "canine model is needed" in user.station.result.detail.text()
    user.press("4")
    assert len(user.settle().picture.panes) == 2
    user.click(user.station.result.train_button)
    assert user.settle().window.training.content.isVisible()
    user.window.tabs.setCurrentWidget(user.window.review)

    profile = Profile(appearance(read_image(eye), Runtime("cpu"))[None], 0.9)
    file = model_file("canine", profile, kind="external_eye", streams="photo+fourier")
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: file)
    user.click(user.station.result.import_button)
    assert user.settle().session.item.result.model == "canine"
    *others, seen = user.picture.panes
    assert seen.layer.map.stream == "fourier" and not any(pane.layer for pane in others)
