import codecs
import csv
import io
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import DataError, StorageError
from engine.imaging.cases import Case, Kind
from engine.records.entries import Entry
from engine.records.table import table_file, write_entries, write_results, write_training_table
from engine.scoring.results import Result, Status
from engine.training.layouts import open_dataset


def as_rows(results, labels=()):
    stream = io.StringIO(newline="")
    write_results(results, stream, labels)
    stream.seek(0)
    return list(csv.DictReader(stream))


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_columns_are_the_promised_ones_whatever_was_scored(scored):
    broken = Result(Case(Path("b.jpg")), Status.UNREADABLE, "b.jpg is empty.")
    both = scored("a.jpg", "7", "left", prediction=("glaucoma", "cataract"), uncertain=True)
    first, second = as_rows([broken, both], ["glaucoma", "cataract", "dme"])
    assert ",".join(first) == (
        "path,paired_path,patient,eye,model,status,reason,prediction,uncertain,"
        "p_glaucoma,p_cataract,p_dme"
    )
    assert ",".join(first.values()) == "b.jpg,,,,,unreadable,b.jpg is empty.,,0,,,"
    assert ",".join(list(second.values())[1:]) == (
        ",7,left,fundus,ok,,glaucoma;cataract,1,0.8200,0.0040,"
    )


def test_a_name_like_a_formula_stays_text_and_still_leads_to_its_file():
    (row,) = as_rows([Result(Case(Path("=2+3.jpg"), patient="@x"), Status.UNREADABLE, "=2+3.jpg")])
    assert (row["path"], row["patient"], row["reason"]) == ("./=2+3.jpg", "'@x", "'=2+3.jpg")


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("=+-@\t\r\n \",;'aé眼")))
def test_any_text_comes_back_whole_and_is_no_formula(text):
    (row,) = as_rows([Result(Case(Path("a.jpg"), patient=text), Status.UNREADABLE)])
    assert row["patient"] in (text, f"'{text}")
    assert not row["patient"].lstrip().startswith(("=", "+", "-", "@"))


def test_rows_stream_without_being_kept(scored, tmp_path):
    result = scored("a.jpg")
    results = (replace(result, case=Case(Path(f"{number}.jpg"))) for number in range(5000))
    tracemalloc.start()
    with table_file(tmp_path / "out.csv") as stream:
        write_results(results, stream, result.probabilities)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(read(tmp_path / "out.csv")) == 5000
    assert peak < 1_500_000


def test_a_failure_midway_leaves_the_earlier_table(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), table_file(path) as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_image_is_never_replaced_by_a_table(scored):
    result = scored("a.jpg")
    before = result.case.path.read_bytes()
    with pytest.raises(StorageError, match="not a table"):
        write_entries([Entry(result)], result.case.path)
    assert result.case.path.read_bytes() == before


def test_decisions_stand_beside_the_answers_in_a_file_for_excel(scored, reviewed, tmp_path):
    path = tmp_path / "out.csv"
    corrected = reviewed(scored("眼.jpg"), "cataract", note="dense,\nrefer")
    write_entries([corrected, Entry(scored("b.jpg"))], path)
    first, second = read(path)
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert first["path"].endswith("眼.jpg")
    assert (first["prediction"], first["decision"]) == ("glaucoma", "corrected")
    assert (first["diagnosis"], first["note"]) == ("cataract", "dense,\nrefer")
    assert (first["reviewer"], first["decided"]) == ("grader-1", "2026-03-04T12:00:00+00:00")
    assert second["decision"] == ""


def test_an_anonymous_table_names_nobody_but_keeps_patients_together(scored, reviewed, tmp_path):
    left = scored("secret/secret_L.jpg", "secret", "left", scan="secret_oct.png")
    unreadable = Result(Case(Path("secret/x.jpg"), patient="other"), Status.UNREADABLE, "secret/")
    right = scored("secret_R.jpg", "secret", status=Status.WRONG_TYPE, reason="secret_R.jpg: a cat")
    entries = [reviewed(left, "glaucoma", note="secret"), Entry(unreadable), Entry(right)]
    write_entries(entries, tmp_path / "out.csv", anonymous=True)
    text = (tmp_path / "out.csv").read_text("utf-8")
    assert "secret" not in text and tmp_path.name not in text
    patients = [row["patient"] for row in read(tmp_path / "out.csv")]
    assert patients == ["anonymous-001", "anonymous-002", "anonymous-001"]


def test_training_opens_the_reviewers_labels(scored, reviewed, tmp_path):
    entries = [
        reviewed(scored("a.jpg", "1"), "glaucoma"),
        reviewed(scored("b.jpg", "2"), "cataract"),
        reviewed(scored("c.jpg", "3"), "no_finding"),
        reviewed(scored("ungradable.jpg")),
        Entry(scored("unreviewed.jpg")),
    ]
    (table,) = write_training_table(entries, tmp_path / "elsewhere" / "training.csv")
    dataset = open_dataset(table)
    assert dataset.labels == ("glaucoma", "cataract")
    assert dataset.targets().tolist() == [[1, 0], [0, 1], [0, 0]]
    assert [sample.path for sample in dataset.samples] == [e.result.case.path for e in entries[:3]]


def test_mixed_cases_make_a_training_table_for_each_kind(scored, reviewed, tmp_path):
    classes = {"model": "macula", "thresholds": {}}
    entries = [
        reviewed(scored("a.jpg"), "glaucoma"),
        reviewed(scored("b.png", kind=Kind.OCT, **classes), "dme"),
        reviewed(scored("a.jpg", scan="c.png", **classes), "wet_amd"),
    ]
    photos, scans, pairs = map(open_dataset, write_training_table(entries, tmp_path / "t.csv"))
    assert photos.multi_label and scans.labels == ("dme",)
    assert pairs.samples[0].paired_path.name == "c.png"


def test_a_training_table_needs_decisions(scored, tmp_path):
    with pytest.raises(DataError, match="Review some"):
        write_training_table([Entry(scored("a.jpg"))], tmp_path / "t.csv")
