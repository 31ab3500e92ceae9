import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from engine.errors import ModelError, TrainingError
from engine.models.building import trained_network
from engine.models.card import Card, Figure
from engine.models.library import Library
from engine.models.model import Model
from engine.models.settings import Settings


@pytest.fixture
def fundus():
    return Library().get("fundus")


def rewritten(model, path, **changes):
    with zipfile.ZipFile(model.file) as old, zipfile.ZipFile(path, "w") as new:
        new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | changes))
        new.writestr("weights.safetensors", old.read("weights.safetensors"))
    return path


def test_everything_survives_saving(fundus, tmp_path):
    card = Card("Screening", "Ours", "Few", "Åsa <b>", (Figure("AUROC", "test", 0.9, 0.8, 1),))
    replace(fundus, name="눈", card=card).save(tmp_path / "copy.eyedx")
    loaded = Model.load(tmp_path / "copy.eyedx")
    assert (loaded.name, loaded.card) == ("눈", card)
    for part in "id", "labels", "settings", "calibration", "thresholds", "trained_on":
        assert getattr(loaded, part) == getattr(fundus, part)
    assert loaded.contents() == fundus.contents()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2, "labels": None}, "newer EyeDx"),
        ({"settings": {"invented_later": 1}}, "newer EyeDx"),
        ({"backbones": ["timm/other@1"]}, "Update EyeDx"),
        ({"labels": ["one"]}, "damaged"),
        ({"thresholds": {}}, "damaged"),
        ({"settings": {"size": "large"}}, "damaged"),
        ({"id": "../../x"}, "damaged"),
    ],
)
def test_a_description_that_cannot_be_trusted_is_refused(fundus, tmp_path, changes, message):
    with pytest.raises(ModelError, match=message):
        Model.load(rewritten(fundus, tmp_path / "m.eyedx", **changes))


def test_a_later_setting_is_stored_only_when_it_is_used(fundus, tmp_path):
    def stored(model):
        with zipfile.ZipFile(model.file) as archive:
            return json.loads(archive.read("model.json"))["settings"]

    assert stored(fundus.save(tmp_path / "a.eyedx")) == stored(fundus)
    hard = replace(fundus, settings=replace(fundus.settings, hard_examples=0.5))
    assert Model.load(hard.save(tmp_path / "b.eyedx").file).settings == hard.settings


def test_any_cut_or_changed_weight_is_refused(fundus, tmp_path):
    whole, path = fundus.file.read_bytes(), tmp_path / "m.eyedx"
    for place in np.random.default_rng(0).integers(len(whole) // 2, len(whole) - 500, 5):
        for broken in whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]:
            path.write_bytes(broken)
            with pytest.raises(ModelError, match="damaged"):
                Library().install(replace(Model.load(path), name="broken"))
    assert all(model.builtin for model in Library().models())


def test_a_missing_weight_is_never_left_random(fundus, tmp_path):
    weights = fundus.weights()
    del weights["head.classifier.2.weight"]
    with pytest.raises(ModelError, match="do not fit"):
        trained_network(fundus.save_new(tmp_path / "m.eyedx", weights))


def test_installing_choosing_and_removing(fundus):
    library = Library()
    mine = library.install(replace(fundus, name="../Clinic  A"))
    assert (mine.name, mine.file.parent.name) == ("../Clinic A", "models")
    assert library.is_default("fundus")
    library.set_default(mine.name)
    assert library.models()[0].name == mine.name
    assert not library.is_default("fundus")
    with pytest.raises(ModelError, match="already installed"):
        library.install(replace(fundus, name="FUNDUS"))
    with pytest.raises(ModelError, match="built in"):
        library.remove("fundus")
    library.remove(mine.name)
    assert library.is_default("fundus")


def test_thresholds_change_beside_the_model_and_can_be_put_back(fundus):
    library = Library()
    library.set_thresholds("fundus", {"glaucoma": 0.42})
    assert library.get("fundus").thresholds == fundus.thresholds | {"glaucoma": 0.42}
    for wrong in {"glaucoma": 1.0}, {"glaucoma": float("nan")}, {"gout": 0.5}:
        with pytest.raises(ModelError):
            library.set_thresholds("fundus", wrong)
    library.set_thresholds("fundus", None)
    assert library.get("fundus").thresholds == fundus.thresholds


def test_settings_are_read_as_typed():
    changed = Settings().changed({"Batch-Size": "4", "lanczos": "Yes", "learning_rate": "1e-4"})
    assert (changed.batch_size, changed.lanczos, changed.learning_rate) == (4, True, 1e-4)


@pytest.mark.parametrize(
    "typed", ["epochs=0", "epochs=many", "colour=red", "tuning=some", "dropout=nan", "streams=x"]
)
def test_a_bad_setting_is_named(typed):
    name, value = typed.split("=")
    with pytest.raises(TrainingError, match=name):
        Settings().changed({name: value})
