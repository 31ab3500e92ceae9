import numpy as np
import pytest
from PIL import Image, ImageDraw

from engine.training import process
from eyedx_gui import dialogs

SMALL = {"backbone": "dinov2-s", "size": "56", "depth": "2", "batch_size": "8", "epochs": "2"}


class Trainer:
    """A user of the real window, on its training tab."""

    def __init__(self, user, monkeypatch):
        self.user, self._monkeypatch = user, monkeypatch
        user.window.tabs.setCurrentWidget(user.window.training)
        self.wizard = user.window.training.built()
        user.settle()

    def answer(self, dialog, path):
        self._monkeypatch.setattr(dialogs, dialog, lambda *_: path)

    def press(self, button):
        self.user.click(button)
        self.user.settle()

    def open(self, folder):
        self.answer("choose_folder", folder)
        self.press(self.wizard.data.folder_button)

    def go_on(self):
        self.user.until(self.wizard.forward_button.isEnabled)
        self.user.click(self.wizard.forward_button)

    def choose(self, recipe, **changes):
        """From the Data page to a method with a small network."""
        method = self.wizard.method
        self.go_on()
        self.go_on()
        self.user.until(lambda: method.ready)
        self.user.click(method.tiles[recipe].radio)
        for name, text in (SMALL | changes).items():
            editor = method.advanced.editors[name]
            (editor.setCurrentText if name == "backbone" else editor.setText)(text)

    def await_results(self):
        self.user.until(lambda: not self.wizard.busy)
        assert self.wizard.page is self.wizard.results, self.wizard.train.notice.label.text()

    def install(self, name):
        self.go_on()
        self.user.until(lambda: self.wizard.use.ready)
        self.wizard.use.name.setText(name)
        if self.wizard.use.default.isVisible():
            self.user.click(self.wizard.use.default)
        self.go_on()
        self.user.until(lambda: self.wizard.draft.installed)

    def review(self, *files):
        """What Review makes of the last of these files."""
        self.user.window.tabs.setCurrentWidget(self.user.window.review)
        self.user.settle().drop(*files)
        self.user.until(lambda: self.user.session.review)
        self.user.settle().until(lambda: self.user.item(files[-1].name).result)
        return self.user.item(files[-1].name).result


@pytest.fixture
def trainer(launch, monkeypatch):
    monkeypatch.setattr(process, "NICENESS", 0)  # or a busy computer would starve the tests
    return lambda: Trainer(launch(), monkeypatch)


@pytest.fixture
def shapes(tmp_path):
    """Three classes of twelve, which any network can tell apart."""
    random = np.random.default_rng(0)
    for label, colour in {"red": "#d03020", "green": "#30b040", "blue": "#2040d0"}.items():
        (tmp_path / "shapes" / label).mkdir(parents=True)
        for number in range(12):
            ground = Image.fromarray(random.integers(60, 200, (24, 24, 3), np.uint8))
            image, (x, y) = ground.resize((128, 128)), random.integers(5, 60, 2)
            ImageDraw.Draw(image).ellipse((x, y, x + 60, y + 60), colour)
            image.save(tmp_path / "shapes" / label / f"{label}-jane-{number}.png")
    return tmp_path / "shapes"
