"""The wizard's choices: as a command, as advice, and as a run that is kept on disk."""

import shlex
import sys
from dataclasses import replace

import pytest
import typer

from engine.cli import app
from engine.cli.data import assignments, open_data
from engine.errors import DataError, TrainingError
from engine.jobs import finish
from engine.models.recipes import RECIPES
from engine.training.advice import TASKS, backbones_needed, make_canine_folders, recommend
from engine.training.audit import audit
from engine.training.layouts import Columns
from engine.training.plan import Source, command
from engine.training.runs import RECORD, SavedRun, split_for

QUICK = RECIPES["quick"].settings


@pytest.fixture
def source(tmp_path, photo):
    names = [photo(f"Dr O'Neil; $(x)/{number}.png").name for number in range(24)]
    rows = [f"{name},{n % 2},{n % 3 // 2},{'' if n % 4 else 1}" for n, name in enumerate(names)]
    table = tmp_path / "Dr O'Neil; $(x)" / "labels.csv"
    table.write_text("\n".join(["file,a b,c,d", *rows]))
    columns = Columns(path="file", patient="", findings=("a b", "c", "d"))
    return Source(table, columns, left_out=("c",), renames={"a b": "it's `new`"})


@pytest.mark.skipif(sys.platform == "win32", reason="the command is then for PowerShell")
@pytest.mark.parametrize("recipe", ["quick", "dual-wavelet"])
def test_the_command_gives_the_same_data_and_settings(source, recipe):
    settings = replace(TASKS["canine"].settings(recipe), size=98, lanczos=True, dropout=0.25)
    program, verb, *words = shlex.split(command(source, settings, "cpu"))
    given = typer.main.get_command(app).commands[verb].make_context(program, words).params
    changes = dict(assignments("--set", given["changes"]))
    assert RECIPES[given["recipe"]].settings.changed(changes) == settings
    assert given["device"] == "cpu"
    options = (given[name] for name in ("column", "rename", "leave_out", "all_findings"))
    assert open_data(given["data"], *options) == source.edited(source.open())


def test_on_windows_a_name_stays_text_in_powershell(source, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "--rename 'a b=it''s `new`'" in command(source, QUICK)


def test_a_run_comes_back_as_it_was_split(source):
    dataset = source.edited(source.open())
    parts = split_for(QUICK, dataset, finish(audit(dataset)))
    assert SavedRun.latest() is None
    run = SavedRun.begin("other", source, QUICK, parts)
    assert repr(SavedRun.latest()) == repr(run)  # NaN, for "not graded", equals nothing

    (run.folder / RECORD).write_text("{")
    with pytest.raises(TrainingError, match="cannot be resumed"):
        SavedRun.latest()
    run.discard()
    assert SavedRun.latest() is None


def test_a_split_with_no_test_part_is_refused(source):
    dataset = source.open()
    with pytest.raises(DataError, match="lower train_share"):
        split_for(replace(QUICK, train_share=0.85), dataset, finish(audit(dataset)))


def test_tuning_is_recommended_only_with_a_gpu_and_enough_images(source):
    few = source.open()
    many = replace(few, samples=few.samples * 20)
    advice = [recommend(data, device)[0] for data in (few, many) for device in ("cpu", "cuda")]
    assert advice == ["quick", "quick", "quick", "lora"]


def test_a_local_file_spares_the_download():
    settings = replace(QUICK, backbone="retfound-cfp")
    assert [each.name for each in backbones_needed(settings)] == ["dinov2-s", "retfound-cfp"]
    local = replace(settings, checkpoint="RETFound.pth")
    assert [each.name for each in backbones_needed(local)] == ["dinov2-s"]


def test_making_the_canine_folders_again_keeps_their_photos(tmp_path, photo):
    kept = photo("Canine eyes/cataract/1_left.png")
    root = make_canine_folders(tmp_path)
    assert len(list(root.iterdir())) == 6 and (root / "healthy").is_dir() and kept.exists()
