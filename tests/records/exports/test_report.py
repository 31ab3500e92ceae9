from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from engine import DISCLAIMER
from engine.jobs import finish
from engine.records.entries import Entry
from engine.records.report import write_reports
from engine.scoring.results import Result, Status


@pytest.fixture
def reports(explain, tmp_path):
    def write(*entries, anonymous=False):
        return finish(write_reports(entries, tmp_path / "out", explain, anonymous))

    return write


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def test_a_patients_two_eyes_share_one_page(scored, reviewed, reports):
    left = reviewed(scored("l.jpg", "1234", "left"), "cataract", note="Dense lens")
    right = Entry(scored("r.jpg", "1234", "right"))
    written = reports(left, Entry(scored("nameless.jpg")), right)
    assert [path.name for path in written] == ["1234.pdf", "nameless.pdf"]
    (page,) = PdfReader(written[0]).pages
    assert page.images
    text = text_of(written[0])
    assert text.index("Right eye") < text.index("Left eye")
    answers = ["Glaucoma", "82%", "<1%", "fundus (0123456789ab)", str(date.today()), DISCLAIMER]
    decisions = ["Not reviewed", "Corrected: Cataract", "Dense lens", "grader-1", "2026-03-0"]
    assert [each for each in answers + decisions if each not in text] == []


def test_a_healthy_eyes_overlay_is_not_captioned_as_a_diagnosis(scored, reports):
    (path,) = reports(Entry(scored("a.jpg", prediction=("no_finding",), abnormal=False)))
    assert "Glaucoma: not found" in text_of(path)


def test_typed_text_stays_text_however_long(scored, reviewed, reports):
    note = '#panic("x") *b* <i> $x$ ' + "word " * 4000 + "last"
    (path,) = reports(reviewed(scored("a.jpg", "../#emph[A]"), "glaucoma", note=note))
    assert path.parent.name == "out"
    text = text_of(path)
    assert "../#emph[A]" in text and '#panic("x") *b* <i> $x$' in text and "word last" in text


def test_other_scripts_survive_and_a_character_with_no_font_is_owned_up_to(scored, reports):
    cyrillic, unknown = reports(Entry(scored("a.jpg", "Жёлтый")), Entry(scored("b.jpg", "A\u0378")))
    assert "Жёлтый" in text_of(cyrillic) and "no font" not in text_of(cyrillic)
    assert "A[U+0378]" in text_of(unknown) and "no font" in text_of(unknown)


def test_unscored_and_missing_images_say_why(scored, reports):
    gone = scored("gone.jpg", "7")
    gone.case.path.unlink()
    dark = Result(scored("dark.jpg", "7").case, Status.UNGRADABLE, "Too dark.")
    broken = Result(replace(gone.case, eye="left"), Status.UNREADABLE, "It is empty.")
    (path,) = reports(*map(Entry, (gone, dark, broken)))
    text = text_of(path)
    assert "moved or damaged" in text and "Too dark." in text and "It is empty." in text


def test_a_decision_on_another_models_answer_says_so(scored, reviewed, reports):
    entry = reviewed(scored("a.jpg"), "glaucoma")
    (path,) = reports(replace(entry, result=replace(entry.result, model_id="f" * 16)))
    assert "another model's answer" in text_of(path)


def test_an_anonymous_report_names_nobody(scored, reviewed, reports):
    entry = reviewed(scored("secret/secret.jpg", "secret"), "glaucoma", note="secret")
    (path,) = reports(entry, anonymous=True)
    assert path.name == "anonymous-001.pdf"
    assert "secret" not in text_of(path) + str(PdfReader(path).metadata)


def test_an_earlier_report_is_kept(scored, reports):
    entry = Entry(scored("a.jpg", "7"))
    assert [path.name for path in reports(entry) + reports(entry)] == ["7.pdf", "7-2.pdf"]
