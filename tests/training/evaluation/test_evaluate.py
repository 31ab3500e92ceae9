"""Real models, from training to the command line."""

import json
import shutil
from dataclasses import replace

import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

from engine.cli import app
from engine.errors import DataError
from engine.jobs import finish
from engine.models.recipes import RECIPES
from engine.storage import digest
from engine.training.evaluation import compare, evaluate
from engine.training.layouts import open_dataset
from engine.training.trainer import prepare, train

SETTINGS = replace(RECIPES["quick"].settings, size=98, pooling="class", skip_corners=False)


@pytest.fixture
def folder(tmp_path, photo):
    for number in range(10):
        photo(f"eyes/red/r{number}.png", tint=(1, 0.3, 0.3))
        photo(f"eyes/normal/n{number}.png", tint=(0.3, 0.3, 1))
    return tmp_path / "eyes"


@pytest.fixture
def model(folder):
    return finish(train(open_dataset(folder), SETTINGS, folder.parent / "ours.eyedx"))


def paths(cases):
    return {sample.path for sample in cases.samples}


def eyedx(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_training_images_and_their_copies_are_scored_only_when_asked_for(folder, model):
    dealt = finish(prepare(open_dataset(folder), SETTINGS))
    seen = dealt.part("train").samples[0].path
    with Image.open(seen) as image:
        ImageOps.mirror(image).save(seen.with_name("mirrored.jpg"))

    evaluation = finish(evaluate(model, open_dataset(folder)))
    assert paths(evaluation) == paths(dealt.part("test"))
    assert evaluation.metrics.accuracy.value == 1 and evaluation.warnings
    assert "no test part" in evaluation.notes[0] and "Left out as training" in evaluation.notes[1]

    assert "flatter" in finish(evaluate(model, dealt, "train")).notes[0]
    with pytest.raises(DataError, match="ours was trained on all"):
        finish(evaluate(model, dealt.part("train"), "all"))
    with pytest.raises(DataError, match='no "val" part'):
        finish(evaluate(model, open_dataset(folder), "val"))


def test_a_comparison_leaves_out_what_either_model_has_seen(folder, model):
    seen, *unseen = sorted(paths(finish(evaluate(model, open_dataset(folder)))))
    other = replace(model, name="other", trained_on=frozenset({digest(seen)[:16]}))
    comparison = finish(compare(model, other, open_dataset(folder)))
    assert paths(comparison.first) == paths(comparison.second) == set(unseen)
    assert comparison.only_right == (0, 0) and comparison.mcnemar_p == 1


def test_evaluate_and_compare_commands(folder, model, tmp_path):
    shutil.move(folder / "red", folder / "inflamed")
    renamed = ["--rename", "inflamed=red"]
    saved = json.loads(eyedx("evaluate", model.file, folder, *renamed, "--json"))
    assert saved["accuracy"]["value"] == 1 and set(saved["per_label"]) == {"normal", "red"}

    plots = ["--plots", tmp_path / "plots"]
    said = eyedx("evaluate", model.file, folder, "--rename-output", "red=inflamed", *plots)
    assert "inflamed" in said and "too small to trust" in said
    assert len(list((tmp_path / "plots").glob("*.png"))) == 4
    assert "within chance" in eyedx("compare", model.file, model.file, folder, *renamed)


def test_cross_validation_of_two_settings(folder):
    small = ["--set", "size=98", "--set", "pooling=class", "--set", "skip_corners=false"]
    command = ["cross-validate", folder, "--recipe", "quick", "--folds", 2, *small]
    accuracy = json.loads(eyedx(*command, "--against", "seed=1", "--json"))["measures"][0]
    assert accuracy == {"measure": "Accuracy", "values": [[1, 1], [1, 1]], "t_test_p": 1}
