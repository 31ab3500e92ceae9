import itertools
import threading

import pytest
from PySide6.QtCore import QObject

from engine.errors import DataError
from engine.jobs import Progress
from eyedx_gui.jobs import JobRunner, shut_down_runners


@pytest.fixture
def runner(qapp):
    owner = QObject()
    yield JobRunner(owner)
    shut_down_runners(owner)


def endless(closed):
    try:
        for done in itertools.count():
            yield Progress("Counting", done)
    finally:
        closed.set()


def test_work_runs_in_a_worker_and_reports_in_the_gui_thread(qtbot, runner):
    def job():
        yield Progress("Counting", 1, 2)
        yield {"an": "item"}
        return threading.current_thread()

    heard = []
    for signal in (runner.progressed, runner.yielded):
        signal.connect(lambda news: heard.append((news, threading.current_thread())))
    with qtbot.waitSignal(runner.finished) as finished:
        runner.start(job)
    here = threading.current_thread()
    assert heard == [(Progress("Counting", 1, 2), here), ({"an": "item"}, here)]
    assert finished.args[0] is not here
    assert not runner.busy


def test_cancelling_closes_the_job(qtbot, runner):
    closed = threading.Event()
    with qtbot.waitSignal(runner.progressed):
        runner.start(lambda: endless(closed))
    with qtbot.assertNotEmitted(runner.finished), qtbot.waitSignal(runner.cancelled):
        runner.cancel()
    assert closed.is_set()


def test_newer_work_replaces_older(qtbot, runner):
    runner.start(lambda: endless(threading.Event()))
    with qtbot.assertNotEmitted(runner.cancelled), qtbot.waitSignal(runner.finished) as finished:
        runner.start(lambda: "newer")
    assert finished.args == ["newer"]


def fail(qtbot, runner, error):
    def work():
        raise error

    with qtbot.waitSignal(runner.failed) as failed:
        runner.start(work)
    return failed.args[0]


def test_a_foreseen_error_is_shown_as_it_is(qtbot, runner):
    assert fail(qtbot, runner, DataError("labels.csv is empty.")) == "labels.csv is empty."


def test_an_unforeseen_error_is_logged_without_its_text(qtbot, runner, eyedx_home):
    message = fail(qtbot, runner, KeyError("patient-0042_left.jpg"))
    log = (eyedx_home / "logs" / "errors.log").read_text(encoding="utf-8")
    assert "unexpected" in message
    assert "KeyError" in log and "in work" in log
    assert "0042" not in log + message
