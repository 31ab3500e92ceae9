import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from engine.cli import app
from engine.errors import DataError


@pytest.fixture
def audit(tmp_path):
    for name, colour in {"a": "red", "b": "red", "c": "blue"}.items():
        Image.new("RGB", (32, 32), colour).save(tmp_path / f"{name}.png")
    table = "path,opinion,x,y\na.png,wet,1,0\nb.png,dry,1,\nc.png,blurred,0,1\ngone.png,dry,0,0\n"
    (tmp_path / "labels.csv").write_text(table)
    return lambda *options: (
        CliRunner().invoke(app, ["audit", str(tmp_path), *options], catch_exceptions=False).stdout
    )


def test_json_lists_duplicates_as_groups_of_paths(audit, tmp_path):
    report = json.loads(audit("--json"))
    assert report["duplicates"] == [[str(tmp_path / "a.png"), str(tmp_path / "b.png")]]
    assert list(report["unreadable"]) == [str(tmp_path / "gone.png")]
    assert report["labels"] == {"x": 2, "y": 1} and not report["conflicts"]


def test_columns_are_chosen_and_classes_edited(audit):
    assert json.loads(audit("--json", "--column", "finding=y"))["labels"] == {"y": 1}
    assert "Labels disagree" in audit("--column", "label=opinion")
    edits = ["--rename", "wet=amd", "--rename", "dry=amd", "--leave-out", "blurred"]
    assert json.loads(audit("--json", "--column", "label=opinion", *edits))["labels"] == {"amd": 3}


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--rename", "wet"], 'joined by "="'), (["--column", "colour=x"], 'no role "colour"')],
)
def test_a_mistyped_option_says_what_it_takes(audit, options, message):
    with pytest.raises(DataError, match=message):
        audit(*options)
