"""From a camera's export folder to signed-off results, through the real window."""

import csv

import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QLabel

from engine import DISCLAIMER
from engine.imaging.cases import Case
from engine.records import shelf
from engine.records.entries import Verdict
from engine.records.items import Tag
from engine.scoring.results import Status
from engine.scoring.scorer import Scorer
from engine.storage import digest
from eyedx_gui import dialogs, theme
from eyedx_gui.review.exports import Export
from eyedx_gui.review.welcome import SAMPLE


@pytest.fixture
def export(monkeypatch):
    def run(user, kind, place, anonymous=False):
        monkeypatch.setattr(dialogs, "choose_destination", lambda *_: place)
        monkeypatch.setattr(dialogs, "choose_folder", lambda *_: place)
        user.press("Ctrl+E")
        user.click(user.dialog.kinds[kind])
        user.dialog.anonymous.setChecked(anonymous)
        user.press("Return")
        assert user.settle().banner.startswith("Wrote")
        return place

    return run


def rows_of(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_drop_review_and_hand_over(launch, clinic, export, tmp_path):
    before = {file: digest(file) for file in clinic.iterdir()}
    user = launch()
    user.drop(clinic)
    user.settle()

    assert (
        user.window.status.message.text()
        == "5 cases added. 1 hidden or unrelated file passed over."
    )
    assert user.window.status.device.text().startswith("Device: ")
    urgencies = [user.item(name).urgency for name in user.listed]
    assert urgencies == sorted(urgencies, reverse=True) and user.session.review.row == 0
    assert user.item("303_left.jpg").result.status is Status.UNREADABLE
    [alone] = Scorer().score([Case(clinic / "101_left.jpg")])
    assert user.item("101_left.jpg").result.probabilities == alone.probabilities

    user.select("101_left.jpg")
    user.press("N")
    user.type("a cup, see again")  # letters that are commands elsewhere
    user.press("Return", "A")
    agreed = user.item("101_left.jpg").decision
    assert (agreed.verdict, agreed.note) == (Verdict.AGREED, "a cup, see again")
    assert Tag.UNREVIEWED in user.session.item.tags

    user.select("101_right.jpg")
    user.press("U")
    assert user.item("101_right.jpg").decision.verdict is Verdict.UNGRADABLE
    user.press("Ctrl+Z")
    assert user.session.item.case.path.name == "101_right.jpg" and not user.session.item.decision
    labels = list(alone.probabilities)
    predicted = user.session.item.result.prediction
    number = next(n for n, label in enumerate(labels, 1) if (label,) != predicted)
    user.press("C", "0", str(number), "Return")
    corrected = user.item("101_right.jpg").decision
    assert (corrected.verdict, corrected.labels) == (Verdict.CORRECTED, (labels[number - 1],))

    user.click(user.station.cases.header.tiles[Tag.UNGRADABLE])
    assert user.listed == ["202_left.jpg"]
    user.click(user.station.cases.header.tiles[Tag.UNGRADABLE])
    user.press("Ctrl+F")
    user.type("CUP 101")
    assert user.listed == ["101_left.jpg"]
    user.press("Ctrl+A", "Backspace", "Return")

    table = rows_of(export(user, Export.TABLE, tmp_path / "results.csv"))
    assert [row["decision"] for row in table] == ["agreed", "corrected", "", "", ""]
    anonymous = export(user, Export.TABLE, tmp_path / "anonymous.csv", anonymous=True)
    assert "101_" not in anonymous.read_text(encoding="utf-8")
    assert len(rows_of(export(user, Export.TRAINING, tmp_path / "training.csv"))) == 2
    assert len(user.station.reviewed_entries()) == 2
    assert len(list(export(user, Export.OVERLAYS, tmp_path / "maps").glob("*.overlay.png"))) == 3
    assert list(export(user, Export.REPORTS, tmp_path / "reports").glob("*101*.pdf"))
    assert before == {file: digest(file) for file in clinic.iterdir()}


def test_the_empty_window_offers_the_sample_and_says_once_what_it_is_not(launch, two_photos):
    user = launch()
    assert [label.text() for label in user.window.findChildren(QLabel)].count(DISCLAIMER) == 1
    user.click(user.window.review.welcome.sample_button)
    assert user.settle().session.item.result.status is Status.OK
    user.drop(two_photos / "7_left.jpg")
    assert user.settle().listed == ["7_left.jpg"], "patients never join the sample's worklist"


def test_an_ungradable_photos_scores_are_shown_only_on_request(launch, clinic):
    user = launch(clinic / "202_left.jpg").settle()
    panel = user.station.result
    assert panel.detail.text() == user.session.item.result.reason
    assert not any(bar.isVisible() for bar in panel.findings.bars)
    user.click(panel.anyway)
    assert all(bar.isVisible() for bar in panel.findings.bars) and panel.findings.bars
    assert "ungradable" in panel.unreliable.label.text()
    user.press("A")
    assert user.session.item.decision.verdict is Verdict.UNGRADABLE


def test_patient_and_eye_can_be_corrected(launch, two_photos):
    user = launch(two_photos / "7_left.jpg").settle()
    user.press("E")
    user.type("<b>8</b>")
    user.press("Tab", "Up", "Return")
    assert user.station.result.who.text() == "<b>8</b> · Right eye"
    assert user.worklist.entries()[0].result.case.eye == "right"


def test_a_pasted_picture_is_scored_and_goes_when_its_worklist_is_deleted(launch, eyedx_home):
    user = launch()
    QGuiApplication.clipboard().setImage(QImage(str(SAMPLE)))
    user.press("Ctrl+V")
    pasted = user.settle().session.item
    assert pasted.result.status is Status.OK
    assert Image.open(pasted.case.path).size == Image.open(SAMPLE).size
    user.choose("delete")
    user.press("Return")
    assert pasted.case.path.exists(), "Enter declines"
    user.choose("delete")
    user.click(next(button for button in user.dialog.buttons() if button.text() == "Delete"))
    assert not list((eyedx_home / "worklists").iterdir())
    assert user.window.review.welcome.isVisible()
    QGuiApplication.clipboard().clear()


def test_a_folder_without_images_says_so_and_leaves_nothing(launch, tmp_path):
    (tmp_path / "notes.txt").write_text("Not an image")
    user = launch(tmp_path).settle()
    assert user.banner.startswith("No images were found")
    assert user.window.review.welcome.isVisible() and not shelf.places()


def test_opening_a_folder_again_adds_only_what_is_new(launch, two_photos, photo):
    user = launch(two_photos).settle()
    user.press("A", "Ctrl+W")
    photo.save(two_photos / "8_left.jpg")
    user.choose("recent", str(two_photos))
    assert user.settle().worklist.results_recorded == 1
    assert len(user.listed) == 3 and len(user.station.reviewed_entries()) == 1


def test_keys_do_nothing_to_a_case_from_another_tab(launch, two_photos):
    user = launch(two_photos).settle()
    user.window.tabs.setCurrentWidget(user.window.models)
    user.settle().press("A")
    assert not user.station.reviewed_entries()
    user.window.tabs.setCurrentWidget(user.window.review)
    user.press("A")
    assert user.station.reviewed_entries()


def test_preferences_are_remembered(launch):
    user = launch()
    user.choose("theme", "Dark")
    user.choose("device", "CPU")
    user.choose("reviewer")
    user.type("grader-2")
    user.press("Return")
    user.window.close()
    theme.apply("light")
    window = launch().window
    assert theme.colours() is theme.DARK
    assert (window.status.reviewer.text(), window.status.device.text()) == (
        "Reviewer: grader-2",
        "Device: CPU",
    )


def test_the_help_sheet_lists_the_keys(launch):
    user = launch()
    user.press("F1")
    assert {"Agree", "A", "Down or J"} <= {each.text() for each in user.dialog.findChildren(QLabel)}
    user.press("Escape")
