import sys
from dataclasses import dataclass

import pytest
from PIL import Image

from engine.cli import main
from engine.storage import ASSETS


@dataclass
class Outcome:
    failed: bool
    out: str
    err: str


@pytest.fixture
def eyedx(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, from the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["eyedx", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        return Outcome(bool(end.value.code), out, err + str(end.value.code or ""))

    return run


@pytest.fixture
def clinic(tmp_path):
    """A camera's export: a photo with black sides, a file that is cut off, and one of notes."""
    folder = tmp_path / "clinic"
    folder.mkdir()
    photo = Image.new("RGB", (900, 600))
    photo.paste(Image.open(ASSETS / "sample_retina.jpg").resize((600, 600)), (150, 0))
    photo.save(folder / "1234_left.jpg", quality=95)
    (folder / "cut.jpg").write_bytes((folder / "1234_left.jpg").read_bytes()[:9000])
    (folder / "notes.txt").write_text("not an image")
    return folder
