import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

from engine.errors import TrainingError
from engine.jobs import finish
from engine.training.process import in_process

JOBS = """
import os, time
from functools import partial
import psutil
from engine.jobs import Progress, finish
from engine.training.process import in_process

def count(last):
    for done in range(last):
        yield Progress("Counting", done, last, {"loss": done})
    return os.getpid(), psutil.Process().nice()

def fail():
    yield Progress("Working")
    raise KeyError("Jane Doe")

def endless(note=None, pause=0.01):
    try:
        while True:
            yield Progress("Working", os.getpid())
            time.sleep(pause)
    finally:
        if note:
            time.sleep(pause)
            note.write_text("saved")

if __name__ == "__main__":
    for progress in in_process(partial(endless, pause=600)):
        if progress.done:
            print(progress.done, flush=True)
"""


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    """A child process can only run what it can import."""
    (tmp_path / "child_jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("child_jobs")
    del sys.modules["child_jobs"]


def child_of(job):
    return psutil.Process(next(progress.done for progress in job if progress.done))


def test_each_figure_comes_once_and_in_order(jobs):
    progress = list(in_process(partial(jobs.count, 50)))
    assert [each.figures["loss"] for each in progress if each.figures] == list(range(50))


def test_the_work_is_done_elsewhere_at_a_lower_priority(jobs):
    pid, niceness = finish(in_process(partial(jobs.count, 1)))
    assert pid != os.getpid() and not psutil.pid_exists(pid)
    assert niceness != psutil.Process().nice()


def test_an_error_comes_back_in_the_words_asked_for(jobs):
    with pytest.raises(TrainingError, match=r"KeyError\('Jane Doe'\)"):
        finish(in_process(jobs.fail, repr))


def test_a_kill_is_an_error_like_any_other(jobs):
    job = in_process(jobs.endless)
    child_of(job).kill()
    with pytest.raises(TrainingError, match="memory"):
        finish(job)


@pytest.mark.parametrize(("pause", "grace", "saved"), [(0.01, 60, True), (600, 0.1, False)])
def test_a_cancelled_job_may_save_but_cannot_hang(jobs, tmp_path, pause, grace, saved):
    job = in_process(partial(jobs.endless, tmp_path / "note", pause), grace=grace)
    child = child_of(job)
    job.close()
    assert not child.is_running()
    assert (tmp_path / "note").exists() == saved


def test_the_child_ends_when_its_parent_dies(jobs):
    with subprocess.Popen([sys.executable, jobs.__file__], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        parent.communicate(timeout=60)  # the child holds this output open for as long as it lives
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
