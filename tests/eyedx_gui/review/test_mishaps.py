"""Nothing is lost, whatever happens to the app, the disk or the images."""

import subprocess
import sys

from PIL import ImageOps

from engine.records.entries import Verdict
from engine.records.items import Tag

REVIEW_THEN_HANG = """
import sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from eyedx_gui.window import MainWindow

app = QApplication([])
window = MainWindow([Path(sys.argv[1])])

def until(condition):
    while not condition():
        app.processEvents()
        time.sleep(0.01)

until(lambda: window.review.station and window.review.station.session.review)
session = window.review.station.session
worklist = session.review.worklist
until(lambda: worklist.entries())
session.select(1)
window.commands.actions["ungradable"].trigger()
session.scoring.runner.shutdown()
session.select(1)
until(lambda: worklist.state.get("selected") == 1)
print(len(worklist.entries()), flush=True)
input()
"""


def test_a_killed_app_reopens_where_it_was_and_keeps_a_second_out_till_then(
    launch, two_photos, photo
):
    for number in range(6):
        photo.save(two_photos / f"9{number}_left.jpg")
    command = [sys.executable, "-c", REVIEW_THEN_HANG, two_photos]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        try:
            scored = int(first.stdout.readline())
            second = launch().settle()
            assert "open in another EyeDx window" in second.banner
            assert second.window.review.welcome.isVisible()
        finally:
            first.kill()
    user = launch().settle()
    assert user.session.item.id == 1 and user.session.item.decision.verdict is Verdict.UNGRADABLE
    assert 0 < scored < 8 and user.worklist.results_recorded == 8 - scored
    assert not user.worklist.counts[Tag.UNSCORED]


def test_a_changed_image_is_scored_again_and_needs_a_new_decision(launch, two_photos, photo):
    user = launch(two_photos).settle()
    user.select("7_left.jpg")
    user.press("A")
    before = user.item("7_left.jpg")
    ImageOps.flip(photo).resize((500, 500)).save(before.case.path)
    user.select("7_left.jpg")
    after = user.settle().session.item
    assert after.result.probabilities != before.result.probabilities
    assert user.picture.panes[0].levels[0].shape == (500, 500, 3)
    assert after.decisions == before.decisions and not after.decision
    assert "image has changed" in user.station.decision.signature.text()


def test_a_missing_image_keeps_its_result_and_cannot_be_signed_off(launch, two_photos):
    launch(two_photos).settle().window.close()
    (two_photos / "7_left.jpg").unlink()
    user = launch().settle()
    user.select("7_left.jpg")
    user.settle().press("A")
    assert user.session.item.result.probabilities and not user.session.item.decision
    assert "moved or deleted" in user.station.result.warning.label.text()
    assert not user.picture.panes


def test_on_a_full_disk_a_decision_is_refused_aloud(launch, two_photos, full_disk):
    user = launch(two_photos).settle()
    item = user.session.item
    with full_disk():
        user.press("A")
    assert "not saved" in user.banner and user.session.item is item
    user.press("A")
    assert user.worklist.items[item.id].decision and not user.banner


def test_on_a_full_disk_scoring_pauses_and_can_be_resumed(launch, two_photos, full_disk):
    user = launch(two_photos).settle()
    user.session.scoring.pause()
    user.worklist.enqueue([1, 2])
    with full_disk():
        user.session.scoring.resume()
        user.settle()
    assert "not saved" in user.banner and len(user.worklist.queue) == 2
    user.click(user.station.cases.pause_button)
    assert not user.settle().worklist.queue


def test_a_note_being_typed_survives_closing_the_window(launch, two_photos):
    user = launch(two_photos).settle()
    user.press("N")
    user.type("half a thou")
    user.window.close()
    assert launch().settle().station.decision.note.text() == "half a thou"


def test_without_a_network_the_missing_backbone_is_explained(
    launch, two_photos, eyedx_home, tmp_path, monkeypatch
):
    (eyedx_home / "backbones").unlink(missing_ok=True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    user = launch(two_photos).settle()
    assert "Connect to the internet" in user.banner
    assert user.station.cases.pause_button.text() == "Resume" and user.session.scoring.outstanding
