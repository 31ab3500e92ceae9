"""The list while results arrive."""

import pytest

from engine.imaging.cases import Case
from engine.records import shelf
from engine.records.items import Tag
from engine.records.worklist import Worklist
from engine.scoring.devices import choose_device


@pytest.fixture
def waiting(launch, tmp_path, photo):
    """A window on eight photos, none of them scored yet."""
    cases = [Case(tmp_path / f"{number}.jpg") for number in range(8)]
    for number, case in enumerate(cases):
        photo.rotate(40 * number).save(case.path)
    worklist = Worklist(shelf.new_place("Waiting"))
    worklist.add(cases)
    worklist.clear_queue()
    worklist.close()
    user = launch()
    user.choose("worklists", "Waiting")
    return user.settle()


def unscored(user):
    return user.worklist.counts[Tag.UNSCORED]


def test_pause_cancel_and_resume_and_rows_hold_still(waiting):
    user, cases = waiting, waiting.station.cases
    order = user.listed
    user.click(cases.pause_button)
    user.press("Ctrl+P")
    assert unscored(user.settle()) > 1 and cases.held.text().startswith("Paused")

    user.select("7.jpg")
    assert user.settle().session.item.result, "the selected case is scored even while paused"
    assert not user.item("6.jpg").result
    user.click(cases.cancel_button)
    assert not user.settle().worklist.queue and unscored(user)

    user.click(cases.pause_button)
    assert not unscored(user.settle())
    assert user.listed == order and user.session.item.case.path.name == "7.jpg"
    user.click(cases.sort_button)
    urgencies = [user.item(name).urgency for name in user.listed]
    assert urgencies == sorted(urgencies, reverse=True) and not cases.sort_button.isVisible()


def test_the_selected_case_jumps_the_queue(waiting, monkeypatch):
    user, record = waiting, waiting.worklist.record
    order = []
    monkeypatch.setattr(
        user.worklist, "record", lambda key, *rest: (order.append(key), record(key, *rest))
    )
    user.click(user.station.cases.pause_button)
    user.select("7.jpg")
    user.settle()
    assert order.index(user.item("7.jpg").id) < order.index(user.item("6.jpg").id)


def test_a_device_that_is_not_there_is_named_and_another_can_be_chosen(waiting):
    user = waiting
    absent = "Apple GPU" if choose_device() == "cuda" else "NVIDIA GPU"
    user.choose("device", absent)
    user.select("3.jpg")
    assert f"No {absent}" in user.settle().banner and not user.session.item.result
    user.choose("device", "CPU")
    user.until(lambda: user.session.item.result)
    assert user.window.status.device.text() == "Device: CPU"
