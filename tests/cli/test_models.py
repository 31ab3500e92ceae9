import json

import pytest


def listed(eyedx):
    return {model["name"]: model for model in json.loads(eyedx("models", "--json").out)}


def test_the_list_has_the_promised_keys(eyedx):
    fundus = listed(eyedx)["fundus"]
    assert "referable_dr" in fundus["labels"] and fundus["input_size"] > 0
    assert fundus["backbone"].startswith("vit_small_patch14")
    assert "fundus photos" in eyedx("models").out


def test_a_card_names_its_labels_in_plain_words(eyedx):
    card = eyedx("models", "show", "fundus").out
    assert "Age-related macular degeneration" in card and "Intended use" in card


def test_a_model_travels_with_its_thresholds(eyedx):
    own = listed(eyedx)["fundus"]["thresholds"]
    assert "0.123" in eyedx("models", "thresholds", "fundus", "glaucoma=0.123").out
    eyedx("models", "export", "fundus", "copy.eyedx")
    eyedx("models", "thresholds", "fundus", "--reset")
    assert "already installed" in eyedx("models", "import", "copy.eyedx").err
    eyedx("models", "import", "copy.eyedx", "--name", "keen")
    eyedx("models", "default", "keen")
    models = listed(eyedx)
    assert models["fundus"]["thresholds"] == own
    assert models["keen"]["thresholds"] == own | {"glaucoma": 0.123}
    assert models["keen"]["default"] and not models["fundus"]["default"]
    eyedx("models", "remove", "keen")
    assert "keen" not in listed(eyedx) and listed(eyedx)["fundus"]["default"]


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("import clinic/cut.jpg", "not an EyeDx model"),
        ("export fundus clinic/cut.jpg", ".eyedx"),
        ("remove fundus", "built in"),
        ("thresholds fundus glaucoma=high", "no threshold"),
        ("thresholds fundus glaucoma=30", "between 0 and 1"),
        ("thresholds fundus gout=0.3", "gout"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(eyedx, clinic, line, complaint):
    before = listed(eyedx), (clinic / "cut.jpg").read_bytes()
    outcome = eyedx("models", *line.split())
    assert outcome.failed and complaint in outcome.err
    assert (listed(eyedx), (clinic / "cut.jpg").read_bytes()) == before
