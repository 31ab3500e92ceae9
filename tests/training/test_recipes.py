"""The contract that every recipe keeps: train, save, load, score, explain, evaluate."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.errors import DataError, EyeDxError
from engine.imaging.cases import Case
from engine.imaging.reading import read_image
from engine.jobs import finish
from engine.models.model import Model
from engine.models.recipes import RECIPES
from engine.scoring.predictor import Predictor
from engine.scoring.results import Status
from engine.scoring.runtime import Runtime
from engine.scoring.scorer import Scorer
from engine.training import features
from engine.training.dataset import NOT_GRADED
from engine.training.evaluation import evaluate
from engine.training.trainer import checkpoint_folder, train

STREAMS = {
    "dual-fourier": ["photo", "fourier"],
    "dual-wavelet": ["photo", "wavelet"],
    "lora-dcca": ["photo", "scan"],
}


def with_scans(dataset, data):
    scans = [iter(sorted((data / "kermany" / name).iterdir())) for name in ("normal", "cnv")]
    return dataset.changed(lambda s: replace(s, paired_path=next(scans[s.targets.index(1)])))


@pytest.mark.parametrize("recipe", RECIPES)
def test_contract(recipe, spotted, tiny, tmp_path, request):
    dataset, settings = spotted, tiny(recipe)
    if recipe == "lora-dcca":
        dataset, settings = (
            with_scans(spotted, request.getfixturevalue("data")),
            tiny(recipe, shared=2),
        )
    if recipe == "mst-eds":
        settings = tiny(recipe, backbone="dinov2-s+deit-s")
    out = tmp_path / "model.eyedx"
    trained = finish(train(dataset, settings, out, device="cpu"))
    model = Model.load(out)
    assert (model.id, model.labels, model.kind) == (trained.id, dataset.labels, "fundus")
    assert not checkpoint_folder(out).exists()

    sample = dataset.part("test").samples[1]
    scorer = Scorer(model, "cpu")
    (result,) = scorer.score([Case(sample.path, sample.paired_path)])
    assert result.status is Status.OK
    scored = list(result.probabilities.values())
    assert sum(scored) == pytest.approx(1)

    evaluation = finish(evaluate(model, dataset, device="cpu"))
    row = [each.path for each in evaluation.samples].index(sample.path)
    assert evaluation.answers.probabilities[row] == pytest.approx(scored, abs=1e-4)

    predictor = Predictor(model, Runtime("cpu"))
    views = predictor.views(
        dict(zip(("photo", "scan"), map(read_image, sample.files), strict=False))
    )
    eager = [
        e(torch.tensor(v[None]))[0] for e, v in zip(predictor.network.branches, views, strict=True)
    ]
    assert predictor.features(views) == pytest.approx(torch.cat(eager).numpy(), abs=2e-3)

    if recipe != "mst-eds":
        logits = predictor.network.head(torch.cat(eager)[None])[0].numpy()
        assert model.calibration(logits, False) == pytest.approx(scored, abs=2e-3)

    maps, streams = scorer.explain(result), STREAMS.get(recipe, ["photo"])
    assert [each.stream for each in maps] == streams * len(model.labels)
    assert {each.stream for each in maps if each.heat.any()} == set(streams)
    for each in maps:
        assert 0 <= each.heat.min() <= each.heat.max() <= 1
        assert (each.backdrop is not None) == (each.stream in ("fourier", "wavelet"))
        assert bool(each.note) == (recipe == "mst-eds")

    with zipfile.ZipFile(out) as archive:
        description = archive.read("model.json").decode()
    assert str(dataset.source) not in description
    assert ".png" not in description


@pytest.mark.parametrize("recipe", ["quick", "lora"])
def test_findings_are_learned_around_ungraded_cells(recipe, spotted, tiny, tmp_path):
    def findings(sample):
        number = int(sample.group)
        ungraded = sample.split == "train" and number % 3 == 0
        return replace(
            sample, targets=(NOT_GRADED if ungraded else sample.targets[1], number // 2 % 2)
        )

    dataset = replace(spotted.changed(findings), labels=("spots", "noise"), multi_label=True)
    model = finish(train(dataset, tiny(recipe, epochs=6), tmp_path / "m.eyedx", device="cpu"))
    test = dataset.part("test")
    results = Scorer(model, "cpu").score(Case(sample.path) for sample in test.samples)
    chances = np.array([result.probabilities["spots"] for result in results])
    present = test.targets()[:, 0] == 1
    assert chances[present].min() > chances[~present].max()
    assert set(model.thresholds) == {"spots", "noise"}


def test_quick_trains_again_from_cached_features(spotted, tiny, tmp_path, monkeypatch):
    first = finish(train(spotted, tiny("quick"), tmp_path / "a.eyedx", device="cpu"))
    monkeypatch.setattr(features, "read_image", None)
    swapped = spotted.changed(lambda sample: replace(sample, targets=sample.targets[::-1]))
    second = finish(train(swapped, tiny("quick"), tmp_path / "b.eyedx", device="cpu"))
    weight = "head.classifier.2.weight"
    assert second.weights()[weight] == pytest.approx(-first.weights()[weight], abs=1e-3)


def test_a_class_with_no_training_image_is_refused(spotted, tiny, tmp_path):
    dataset = spotted.changed(lambda s: None if s.split == "train" and s.targets[1] else s)
    with pytest.raises(DataError, match="needs images with"):
        finish(train(dataset, tiny("quick"), tmp_path / "m.eyedx"))


def test_pairs_are_required_by_the_paired_recipe(spotted, tiny, tmp_path):
    with pytest.raises(DataError, match="needs fundus and OCT pairs"):
        finish(train(spotted, tiny("lora-dcca"), tmp_path / "m.eyedx"))


def test_a_model_of_external_eyes_takes_them_and_nothing_else(data, tiny, tmp_path):
    from engine.training.layouts import open_dataset

    eyes = open_dataset(data / "external_eye")
    eyes = replace(eyes, samples=eyes.samples[::8])
    model = finish(train(eyes, tiny("quick"), tmp_path / "eyes.eyedx", device="cpu"))

    def accepted(paths):
        return [r.status is Status.OK for r in Scorer(model, "cpu").score(map(Case, paths))]

    assert np.mean(accepted(sample.path for sample in eyes.part("test").samples)) > 0.85
    others = [*(data / "not_eye/pet").iterdir()][:8], [*(data / "kermany/dme").iterdir()][:3]
    assert not any(accepted([*others[0], *others[1], data / "odir/images/0_right.jpg"]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"backbone": "rht", "tuning": "full", "frozen_blocks": 4}, "all of it must learn"),
        ({"streams": "scan"}, "holds photos"),
        ({"checkpoint": "mistyped.pth"}, "cannot be found"),
    ],
)
def test_settings_that_would_make_a_false_model_are_refused(
    spotted, tiny, tmp_path, changes, message
):
    with pytest.raises(EyeDxError, match=message):
        finish(train(spotted, tiny("lora", **changes), tmp_path / "m.eyedx"))
