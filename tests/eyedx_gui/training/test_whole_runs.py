"""From a folder to a model that scores in Review, through the real window."""

import csv
import multiprocessing
import zipfile

import pytest

from engine.models.library import Library
from engine.models.model import Model
from engine.scoring.results import Status
from engine.training.runs import SavedRun
from eyedx_gui.review.welcome import SAMPLE


def cached_features(home):
    return {path: path.stat().st_mtime_ns for path in (home / "cache" / "features").rglob("*.npy")}


def test_a_quick_model_is_retrained_from_its_cache_then_installed_and_exported(
    trainer, shapes, eyedx_home, tmp_path
):
    vet = trainer()
    wizard, user = vet.wizard, vet.user
    wizard.start_task("canine")
    vet.open(shapes)
    vet.choose("quick")
    assert wizard.method.tiles["quick"].badge.text() == "Recommended"
    vet.go_on()
    vet.await_results()
    first, cached = wizard.draft.outcome.model, cached_features(eyedx_home)
    assert "too small to trust" in wizard.results.warning.label.text()

    user.click(wizard.steps[wizard.data])
    wizard.data.classes.rows["green"].name.setText("blue")
    for _ in range(3):
        vet.go_on()
    vet.await_results()
    assert wizard.draft.outcome.model.labels == ("blue", "red")
    assert cached.items() <= cached_features(eyedx_home).items()

    vet.press(wizard.results.matrices[0].cells[1, 1])
    cases = user.dialog
    assert {each.path.parent.name for each in cases.thumbnails} == {"red"}
    overlaid = cases.thumbnails[0].image
    user.click(cases.overlays)
    assert not overlaid.isNull() and cases.thumbnails[0].image != overlaid
    cases.accept()
    assert not any(each.image.isNull() for each in wizard.results.plots.pictures.values())

    vet.install("Dogs")
    assert not first.file.exists() and SavedRun.latest() is None
    vet.answer("choose_destination", exported := tmp_path / "dogs.eyedx")
    vet.press(wizard.use.export_button)
    assert Model.load(exported).card.figures[0].measure == "Accuracy"
    with zipfile.ZipFile(exported) as archive:
        described = archive.read("model.json").decode()
    assert "jane" not in described and "shapes" not in described

    result = vet.review(SAMPLE, shapes / "red" / "red-jane-0.png")
    assert (result.model, result.prediction) == ("Dogs", ("red",))
    assert user.item(SAMPLE.name).result.model != "Dogs"


def test_a_dual_stream_run_outlives_a_kill_and_a_restart(trainer, shapes):
    vet = trainer()
    vet.open(shapes)
    vet.choose("dual-wavelet", epochs="500", patience="0")
    vet.go_on()
    vet.user.until(lambda: len(vet.wizard.train.loss.points["val_loss"]) > 1)
    (child,) = multiprocessing.active_children()
    child.kill()
    vet.user.until(lambda: not vet.wizard.busy)
    assert "memory" in vet.wizard.train.notice.label.text()
    first_epoch = vet.wizard.train.loss.points["val_loss"][0]
    vet.user.window.close()

    vet = trainer()
    train = vet.wizard.train
    assert vet.wizard.page is train
    vet.user.click(train.resume_button)
    vet.user.until(lambda: len(train.loss.points["loss"]) > 4)
    assert train.loss.points["val_loss"][0] == first_epoch
    vet.user.click(train.keep_button)
    vet.user.until(lambda: vet.wizard.draft.outcome or train.notice.isVisible())
    vet.await_results()
    vet.install("Two streams")
    assert Library().get("Two streams").settings.streams == "photo+wavelet"
    result = vet.review(shapes / "blue" / "blue-jane-3.png")
    assert (result.status, result.model) == (Status.OK, "Two streams")


@pytest.fixture
def pairs(data, tmp_path):
    """A table of fourteen patients of each of two classes."""
    with (data / "tvhl_pairs" / "labels.csv").open() as file:
        rows = {row["patient"]: row for row in csv.DictReader(file) if row["split"] == "train"}
    chosen = [
        (data / "tvhl_pairs" / row["cfp"], data / "tvhl_pairs" / row["oct"], label)
        for label in ("no_dr", "dme")
        for row in [row for row in rows.values() if row["label"] == label][:14]
    ]
    with (tmp_path / "pairs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("cfp", "oct", "label"), *chosen])
    return tmp_path / "pairs.csv", chosen[0][:2]


def test_a_paired_model_is_estimated_compared_and_scores_a_pair(trainer, pairs):
    table, files = pairs
    clinician = trainer()
    wizard = clinician.wizard
    clinician.answer("choose_file", table)
    clinician.press(wizard.data.table_button)
    assert wizard.data.tasks["pairs"].radio.isChecked()
    assert wizard.data.summary.text().startswith("28 pairs · 28 patients")
    clinician.choose("lora-dcca", epochs="1")
    clinician.user.until(wizard.method.trial.estimate_button.isEnabled)
    clinician.press(wizard.method.trial.estimate_button)
    estimate = wizard.method.trial.estimate
    assert estimate.seconds > 0 and estimate.memory > 1e8 and estimate.kind == "fundus"

    clinician.go_on()
    clinician.await_results()
    clinician.user.settle()
    comparison = wizard.results.comparison
    comparison.others.setCurrentText("A model file…")
    clinician.answer("choose_file", wizard.draft.run.model_file)
    clinician.press(comparison.compare_button)
    assert "right on 0 " in comparison.verdict.label.text()

    clinician.install("Pairs")
    result = clinician.review(*files)
    assert (result.status, result.model) == (Status.OK, "Pairs")
    assert result.case.paired_path == files[1]
