"""The steps before training, with data as users really have it."""

import shutil
from dataclasses import fields

from PySide6.QtGui import QDesktopServices

from engine.models.settings import Settings
from engine.networks import weights
from eyedx_gui.review.welcome import SAMPLE
from eyedx_gui.training.pictures import Thumbnail


def test_a_vet_is_given_folders_and_told_how_many_photos_are_missing(
    trainer, shapes, tmp_path, monkeypatch
):
    shown = []
    monkeypatch.setattr(QDesktopServices, "openUrl", shown.append)
    vet = trainer()
    wizard, root = vet.wizard, tmp_path / "Canine eyes"
    wizard.start_task("canine")
    vet.answer("choose_folder", tmp_path)
    vet.press(wizard.data.create_button)
    assert [url.fileName() for url in shown] == [root.name]
    assert "Copy photos" in wizard.data.notice.label.text()
    assert not wizard.forward_button.isEnabled()

    for colour, label in {"red": "cataract", "green": "healthy", "blue": "epiphora"}.items():
        for file in sorted((shapes / colour).iterdir())[: 3 if colour == "blue" else None]:
            shutil.copy(file, root / label)
    shutil.copy(shapes / "red" / "red-jane-0.png", root / "healthy")
    before = sorted(root.rglob("*"))
    vet.press(wizard.data.again_button)
    assert not wizard.data.classes.rows["healthy"].thumbnails[0].image.isNull()
    vet.press(wizard.forward_button)
    assert not wizard.forward_button.isEnabled() and not wizard.steps[wizard.method].isEnabled()
    assert "Add at least 7 more" in wizard.draft.audit.findings[0].fix
    side_by_side = [[t.path for t in card.findChildren(Thumbnail)] for card in wizard.check.cards]
    assert [root / label / "red-jane-0.png" for label in ("cataract", "healthy")] in side_by_side

    vet.press(wizard.check.cards[0].leave_buttons["epiphora"])
    assert wizard.draft.dataset.labels == ("cataract", "healthy")
    assert wizard.forward_button.isEnabled() and sorted(root.rglob("*")) == before


def test_columns_with_unknown_names_are_mapped_by_hand(trainer, shapes):
    rows = [f"{path.relative_to(shapes)};{path.parent.name}" for path in shapes.glob("*/*")]
    (table := shapes / "befunde.csv").write_text("\n".join(["Bild;Befund", *rows]))
    clinician = trainer()
    data = clinician.wizard.data
    clinician.answer("choose_file", table)
    clinician.press(data.table_button)
    assert "Choose the column of labels" in data.notice.label.text()
    clinician.press(data.columns_button)
    clinician.user.dialog.choosers["label"].setCurrentText("Befund")
    clinician.press(clinician.user.dialog.confirm)
    assert clinician.wizard.draft.dataset.counts() == {"red": 12, "green": 12, "blue": 12}

    menu = data.classes.rows["red"].merge.menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == "blue").trigger()
    assert clinician.wizard.draft.dataset.counts() == {"green": 12, "blue": 24}
    clinician.press(data.tasks["pairs"].radio)
    assert "holds no pairs" in data.notice.label.text() and not data.ready


def test_reviewed_cases_become_the_data(trainer):
    clinician = trainer()
    user, data = clinician.user, clinician.wizard.data
    clinician.press(data.reviewed_button)
    assert "No case has been agreed" in data.notice.label.text()
    clinician.review(SAMPLE)
    user.select(SAMPLE.name)
    user.settle().press("A")
    user.window.tabs.setCurrentWidget(user.window.training)
    clinician.press(data.reviewed_button)
    assert [sample.path for sample in clinician.wizard.draft.dataset.samples] == [SAMPLE.resolve()]


def test_nothing_starts_on_bad_settings_or_downloads_unasked(trainer, shapes, monkeypatch):
    monkeypatch.setattr(weights, "_in_hub_cache", lambda backbone: None)
    clinician = trainer()
    wizard, method = clinician.wizard, clinician.wizard.method
    clinician.open(shapes)
    clinician.choose("lora", backbone="retfound-cfp")
    assert {"recipe", *method.advanced.editors} == {each.name for each in fields(Settings)}
    assert not method.tiles["lora-dcca"].isEnabled()
    clinician.user.settle()
    assert "3,950 MB" in method.trial.download.label.text()
    assert not wizard.forward_button.isEnabled() and not method.trial.estimate_button.isEnabled()

    method.advanced.editors["checkpoint"].setText("missing.pth")
    assert "no file" in method.trial.notice.label.text()
    method.advanced.editors["checkpoint"].setText(str(SAMPLE))
    clinician.user.settle()
    assert wizard.forward_button.isEnabled() and not method.trial.download.isVisible()
    assert "--set backbone=retfound-cfp" in method.command.text()

    method.advanced.editors["epochs"].setText("many")
    clinician.user.settle()
    assert "whole number" in method.trial.notice.label.text()
    assert not wizard.forward_button.isEnabled()
