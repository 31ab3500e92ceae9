import json
import zipfile

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox

from engine.models.calibration import Calibration
from engine.models.card import Card, Figure
from engine.models.library import Library
from engine.models.model import Model
from engine.models.settings import Settings
from eyedx_gui import dialogs
from eyedx_gui.jobs import shut_down_runners
from eyedx_gui.models.tab import ModelsTab


@pytest.fixture
def model_file(tmp_path):
    def make(name="clinic", weight=0.0):
        model = Model(
            name,
            ("glaucoma", "amd"),
            multi_label=True,
            settings=Settings(kind="fundus", streams="photo"),
            calibration=Calibration((1, 1), (0, 0)),
            thresholds={"glaucoma": 0.31234, "amd": 0.5},
            card=Card(limits="<b>Adults</b>", figures=(Figure("AUROC", "test", 0.9, 0.85, 0.95),)),
        )
        return model.save_new(tmp_path / f"{weight}.eyedx", {"w": np.array([weight])}).file

    return make


@pytest.fixture
def tab(qtbot):
    tab = ModelsTab(Library())
    qtbot.addWidget(tab)
    tab.show()
    qtbot.waitUntil(lambda: not tab.busy)
    yield tab
    shut_down_runners(tab)


@pytest.fixture
def click(qtbot, tab):
    def press(button):
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(lambda: not tab.busy)

    return press


@pytest.fixture
def bring_in(tab, click, monkeypatch):
    def choose(path):
        monkeypatch.setattr(dialogs, "choose_file", lambda *_: path)
        click(tab.import_button)
        return tab.notice.label.text()

    return choose


def shown(tab):
    return [label.text() for label in tab.page.findChildren(QLabel)]


def installed():
    return [model.name for model in Library().models() if not model.builtin]


def test_an_imported_model_is_selected_and_shows_its_card(qtbot, tab, bring_in, model_file):
    with qtbot.waitSignal(tab.models_changed):
        bring_in(model_file())
    assert installed() == ["clinic"]
    assert tab.list.currentItem().text().startswith("clinic")
    assert {"<b>Adults</b>", "0.900 (0.850 to 0.950)", "Not stated."} <= set(shown(tab))


def test_a_namesake_gets_a_number_but_a_copy_is_refused(bring_in, model_file):
    bring_in(model_file())
    bring_in(model_file(weight=1.0))
    assert "already installed, as clinic 2" in bring_in(model_file(weight=1.0))
    assert installed() == ["clinic", "clinic 2"]


def test_damaged_and_too_new_files_are_refused(bring_in, model_file, tmp_path):
    cut = model_file()
    cut.write_bytes(cut.read_bytes()[:-40])
    assert "damaged" in bring_in(cut)
    with zipfile.ZipFile(tmp_path / "new.eyedx", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 99}))
    assert "newer EyeDx" in bring_in(tmp_path / "new.eyedx")
    assert installed() == []


def test_thresholds_are_saved_and_restored(qtbot, tab, click, bring_in, model_file):
    bring_in(model_file())
    assert not tab.page.editor.save_button.isEnabled()
    tab.page.editor.boxes["amd"].setValue(20)
    click(tab.page.editor.save_button)
    assert Library().get("clinic").thresholds == {"glaucoma": 0.31234, "amd": 0.2}
    assert "Changed from 50.0%" in shown(tab)
    click(tab.page.editor.restore_button)
    assert Library().get("clinic").thresholds["amd"] == 0.5


def test_default_export_and_removal(tab, click, bring_in, model_file, monkeypatch, tmp_path):
    bring_in(model_file("first"))
    bring_in(model_file("second", 1.0))
    click(tab.page.default_button)
    assert Library().is_default("second") and not tab.page.default_button.isEnabled()

    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: tmp_path / "out.eyedx")
    click(tab.page.export_button)
    assert Model.load(tmp_path / "out.eyedx").id == Library().get("second").id

    click(tab.page.remove_button)
    assert len(installed()) == 2
    click(next(each for each in tab.findChild(QMessageBox).buttons() if each.text() == "Remove"))
    assert installed() == ["first"]


def test_an_installed_file_that_no_longer_loads_is_named(qtbot, tab, model_file):
    Library().install(Model.load(model_file())).file.write_bytes(b"")
    tab.refresh()
    qtbot.waitUntil(lambda: not tab.busy)
    assert "damaged" in tab.problems.label.text()
