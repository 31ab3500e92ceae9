import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from engine.errors import StorageError
from engine.imaging.cases import Case, Kind
from engine.records import shelf
from engine.records.database import MIGRATIONS
from engine.records.entries import Verdict
from engine.records.items import Tag, finding_tag, hash_of, stamp_of
from engine.records.worklist import AUTOMATIC, Worklist
from engine.scoring.results import Result, Status
from engine.storage import digest


@pytest.fixture
def place():
    return shelf.new_place("Morning")


@pytest.fixture
def worklist(place, tmp_path):
    cases = [Case(tmp_path / f"{name}.jpg", None, name, "left") for name in ("a", "b", "眼")]
    for case in cases:
        case.path.write_bytes(case.patient.encode())
    with closing(Worklist(place)) as made:
        made.add(cases)
        yield made


def answer(case, model_id="one"):
    return Result(
        case,
        Status.OK,
        kind=Kind.FUNDUS,
        model="fundus",
        model_id=model_id,
        probabilities={"glaucoma": 0.1 + 0.7},
        thresholds={"glaucoma": 0.3},
        prediction=("glaucoma",),
        abnormal=True,
        slices=({"glaucoma": 0.5}, {}),
        deciding_slices=(0,),
    )


def score(worklist, item_id, model_id="one", model=AUTOMATIC):
    case = worklist.items[item_id].case
    worklist.record(item_id, model, answer(case, model_id), stamp_of(case), hash_of(case))


def agree(worklist, item_id):
    worklist.decide(worklist.items[item_id], Verdict.AGREED, ["glaucoma"], "reviewer")


def reopened(worklist):
    worklist.close()
    return closing(Worklist(worklist.folder))


def test_everything_comes_back_as_it_was(worklist):
    score(worklist, 1)
    score(worklist, 3)
    worklist.annotate(3, "'); DROP TABLE cases; --")
    agree(worklist, 3)
    worklist.enqueue([1], "another")
    worklist.remember("selected", 3)
    with reopened(worklist) as again:
        assert again.items == worklist.items
        assert again.queue == {1: "another", 2: AUTOMATIC}
        assert again.state == {"selected": 3}
        assert again.counts == worklist.counts
        assert again.counts[Tag.UNREVIEWED] == again.counts[finding_tag("glaucoma")] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_valid_text_is_kept(worklist, tmp_path):
    name = os.fsdecode(b"M\xfcller")
    [added] = worklist.add([Case(tmp_path / f"{name}.jpg", None, name)])
    with reopened(worklist) as again:
        assert again.items[added].case == worklist.items[added].case


def test_a_decision_records_who_when_and_on_what(worklist):
    score(worklist, 1)
    agree(worklist, 1)
    item = worklist.items[1]
    assert (item.decision.reviewer, item.decision.model_id) == ("reviewer", "one")
    assert item.decision.image_hash == digest(item.case.path)
    assert item.decision.time.tzinfo


def test_rescoring_leaves_a_decision_alone(worklist):
    score(worklist, 1)
    agree(worklist, 1)
    decision = worklist.items[1].decision
    worklist.enqueue([1])
    score(worklist, 1, "two")
    assert worklist.items[1].result.model_id == "two"
    assert worklist.items[1].decision == decision


def test_a_changed_image_is_rescored_and_its_decision_kept_but_set_aside(worklist):
    score(worklist, 1)
    agree(worklist, 1)
    path = worklist.items[1].case.path
    path.write_bytes(b"another eye")
    worklist.verify(1)
    assert worklist.items[1].result is None and 1 in worklist.queue
    score(worklist, 1)
    assert worklist.items[1].decision is None and len(worklist.items[1].decisions) == 1

    path.write_bytes(b"a")
    worklist.verify(1)
    score(worklist, 1)
    assert worklist.items[1].decision.verdict is Verdict.AGREED


def test_an_image_that_was_only_touched_is_not_rescored(worklist):
    score(worklist, 1)
    os.utime(worklist.items[1].case.path, (1e9, 1e9))
    worklist.verify(1)
    assert worklist.items[1].result and 1 not in worklist.queue


def test_a_missing_image_keeps_its_result_even_if_rescored(worklist, tmp_path):
    score(worklist, 1)
    agree(worklist, 1)
    case = worklist.items[1].case
    case.path.rename(tmp_path / "away")
    worklist.verify(1)
    worklist.enqueue([1])
    worklist.record(1, AUTOMATIC, Result(case, Status.UNREADABLE), "", "")
    assert worklist.items[1].missing and worklist.items[1].decision and 1 not in worklist.queue
    (tmp_path / "away").rename(case.path)
    worklist.verify(1)
    assert not worklist.items[1].missing and worklist.items[1].decision


def test_a_result_that_is_no_longer_wanted_is_dropped(worklist):
    first, second = worklist.items[1].case, worklist.items[2].case
    worklist.recast(1, replace(first, paired_path=second.path))
    worklist.record(1, AUTOMATIC, answer(first), stamp_of(first), hash_of(first))
    worklist.enqueue([2], "another")
    score(worklist, 2, model=AUTOMATIC)
    assert not worklist.entries() and len(worklist.queue) == 3


def test_correcting_the_patient_reaches_the_result_and_the_photos_pairs(worklist):
    score(worklist, 1)
    worklist.recast(2, replace(worklist.items[1].case, paired_path=worklist.items[2].case.path))
    worklist.identify(1, "z", "right")
    assert [item.case.patient for item in worklist.all()] == ["z", "z", "眼"]
    assert worklist.entries()[0].result.case.eye == "right"


def test_a_hurried_case_is_next(worklist):
    worklist.hurry(3)
    assert worklist.next_waiting()[0].id == 3
    assert worklist.next_waiting(skipping={3})[0].id == 1


def test_another_process_is_kept_out_until_the_first_is_killed(worklist):
    score(worklist, 1)
    worklist.close()
    script = (
        "import sys, pathlib; from engine.records.worklist import Worklist, Verdict;"
        "w = Worklist(pathlib.Path(sys.argv[1]));"
        "w.decide(w.items[1], Verdict.CORRECTED, ['cataract'], 'first'); print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, worklist.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(StorageError, match="open in another EyeDx window"):
            Worklist(worklist.folder)
        first.kill()
    with reopened(worklist) as again:
        assert again.items[1].decision.labels == ("cataract",)


def test_a_full_disk_changes_nothing_and_work_goes_on_afterwards(worklist, full_disk):
    score(worklist, 1)
    with full_disk(), pytest.raises(StorageError, match="Free some space"):
        agree(worklist, 1)
    assert worklist.items[1].decision is None
    agree(worklist, 1)
    with reopened(worklist) as again:
        assert len(again.items[1].decisions) == 1


def test_a_newer_file_is_refused_untouched(place):
    file = place / "worklist.sqlite"
    with closing(sqlite3.connect(file)) as newer:
        newer.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = file.read_bytes()
    with pytest.raises(StorageError, match="newer EyeDx"):
        Worklist(place)
    assert file.read_bytes() == before


def test_a_damaged_file_is_named(place):
    (place / "worklist.sqlite").write_text(json.dumps(list(range(99))))
    with pytest.raises(StorageError, match=r"worklist\.sqlite is damaged"):
        Worklist(place)


def test_a_folder_keeps_its_worklist_and_namesakes_do_not_share_one(tmp_path):
    one, other = tmp_path / "mon" / "export", tmp_path / "tue" / "export"
    assert shelf.place_for(one) == shelf.place_for(one) != shelf.place_for(other)
    assert shelf.title_of(shelf.place_for(one)) == "export"


def test_deleting_leaves_nothing_but_the_images(worklist):
    worklist.close()
    assert shelf.places() == [worklist.folder]
    shelf.delete(worklist.folder)
    assert not worklist.folder.exists()
    assert all(item.case.path.exists() for item in worklist.all())
