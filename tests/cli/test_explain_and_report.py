import csv
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from engine.jobs import finish
from engine.records import backlog, shelf
from engine.records.entries import Verdict
from engine.records.worklist import Worklist
from engine.scoring.scorer import Scorer


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_explain_draws_a_label_in_the_photos_framing(eyedx, clinic, tmp_path):
    outcome = eyedx("explain", "clinic", "--label", "Other abnormality", "--out", "maps")
    assert not outcome.failed and "cut.jpg" in outcome.err
    assert names_in(tmp_path / "maps") == ["1234_left.heat.png", "1234_left.overlay.png"]
    heat = np.array(Image.open(tmp_path / "maps" / "1234_left.heat.png"))
    assert heat.shape == (600, 900)
    assert heat[:, 150:750].any() and not heat[:, :120].any() and not heat[:, 780:].any()


def test_explain_lists_the_labels_when_given_another(eyedx, clinic):
    outcome = eyedx("explain", "clinic", "--label", "gout", "--out", "maps")
    assert outcome.failed and "glaucoma" in outcome.err and "Scoring" not in outcome.err


def test_explain_fails_when_it_could_draw_nothing(eyedx, clinic):
    assert eyedx("explain", "clinic/cut.jpg", "--out", "maps").failed


def test_report_from_paths_can_be_anonymous(eyedx, clinic, tmp_path):
    assert not eyedx("report", "clinic", "--out", "out", "--anonymous", "--overlays").failed
    out = tmp_path / "out"
    assert names_in(out) == ["anonymous-001.pdf", "image-002.pdf", "overlays", "results.csv"]
    assert names_in(out / "overlays") == ["image-001.heat.png", "image-001.overlay.png"]
    assert "_left" not in (out / "results.csv").read_text("utf-8")


@pytest.fixture
def reviewed_clinic(clinic):
    scorer = Scorer()
    with closing(Worklist(shelf.place_for(clinic))) as worklist:
        finish(backlog.take_in(worklist, [clinic], scorer))
        list(backlog.score_waiting(worklist, lambda model: scorer))
        worklist.decide(worklist.items[1], Verdict.CORRECTED, ["cataract"], "grader-1")
    return clinic


def test_report_from_a_worklist_holds_its_decisions(eyedx, reviewed_clinic, tmp_path):
    assert not eyedx("report", "--worklist", "clinic", "--out", "out", "--training-table").failed
    assert "Corrected: Cataract" in PdfReader(tmp_path / "out/1234.pdf").pages[0].extract_text()
    (row,) = csv.DictReader((tmp_path / "out/training.csv").read_text("utf-8-sig").splitlines())
    assert (row["cataract"], row["glaucoma"]) == ("1", "0")


def test_an_image_that_changed_is_not_reported_with_its_old_result(
    eyedx, reviewed_clinic, tmp_path
):
    Image.new("RGB", (64, 64)).save(reviewed_clinic / "1234_left.jpg")
    outcome = eyedx("report", "--worklist", "clinic", "--out", "out")
    assert "Left out" in outcome.err and names_in(tmp_path / "out") == ["cut.pdf", "results.csv"]


def test_report_lists_the_worklists_when_given_another(eyedx, reviewed_clinic):
    outcome = eyedx("report", "--worklist", "monday", "--out", "out")
    assert outcome.failed and '"clinic ' in outcome.err
