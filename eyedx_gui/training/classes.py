"""The classes of a data set, to look through, rename, merge and leave out."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QWidget

from engine.text import counted
from engine.training.dataset import Dataset, name_key
from engine.training.plan import Source
from eyedx_gui.training.pictures import Thumbnail
from eyedx_gui.widgets import STRETCH, Button, Card, ElidedLabel, Label, named, plain_caption, row

SHOWN = 6  # images of each class
SIDE = 64


class ClassRow(QWidget):
    edited = Signal()

    def __init__(self, dataset: Dataset, label: str, source: Source) -> None:
        super().__init__()
        self.label = label
        place = dataset.labels.index(label)
        samples = [sample for sample in dataset.all_samples if sample.targets[place] == 1]
        spread = samples[:: max(1, len(samples) // SHOWN)]
        files = [file for sample in spread[:SHOWN] for file in sample.files][:SHOWN]
        self.thumbnails = [Thumbnail(file, SIDE) for file in files]
        self.used = named(QCheckBox(), f"Use {label}")
        self.used.setChecked(label not in source.left_out)
        self.name = named(QLineEdit(source.renames.get(label, label)), f"Name of {label}")
        self.name.setPlaceholderText(label)
        self.name.setMaxLength(max(80, len(label)))
        self.name.setFixedWidth(250)
        self.merge = Button("Merge into", role="quiet")
        self.merge.setStyleSheet("padding-right: 20px")
        self._count = counted(len(samples), "pair" if dataset.paired else "image")
        self._standing = ElidedLabel(role="muted")
        pictures = row(*self.thumbnails, spacing=4)
        layout = row(self.used, self.name, self.merge, self._standing, pictures, spacing=12)
        layout.setStretchFactor(self._standing, 1)
        self.setLayout(layout)
        self.used.toggled.connect(self.edited)
        self.name.textChanged.connect(self.edited)

    @property
    def new_name(self) -> str:
        return self.name.text().strip() or self.label

    def show_standing(self, merged: bool) -> None:
        used = self.used.isChecked()
        fate = "left out" if not used else "merged" if merged else ""
        was = f"was {self.label}" if self.new_name != self.label else ""
        self._standing.setText(" · ".join(filter(None, (self._count, fate, was))))
        self.name.setEnabled(used)
        self.merge.setEnabled(used)


class ClassList(Card):
    edited = Signal()

    def __init__(self, dataset: Dataset, source: Source) -> None:
        self.rows = {label: ClassRow(dataset, label, source) for label in dataset.labels}
        heading = Label("Findings" if dataset.multi_label else "Classes", "heading")
        hint = Label("Untick one to leave it out. Those with the same name are merged.", "muted")
        super().__init__(row(heading, STRETCH, hint), *self.rows.values())
        for each in self.rows.values():
            menu = QMenu(each.merge)
            menu.aboutToShow.connect(partial(self._offer_merges, each, menu))
            each.merge.setMenu(menu)
            each.edited.connect(self._show_standings)
            each.edited.connect(self.edited)
        self._show_standings()

    @property
    def left_out(self) -> tuple[str, ...]:
        return tuple(label for label, each in self.rows.items() if not each.used.isChecked())

    @property
    def renames(self) -> dict[str, str]:
        return {each.label: each.new_name for each in self._used() if each.new_name != each.label}

    def leave_out(self, name: str) -> None:
        """All that go by this name now."""
        for each in self._used():
            each.used.setChecked(name_key(each.new_name) != name_key(name))

    def _used(self) -> list[ClassRow]:
        return [each for each in self.rows.values() if each.used.isChecked()]

    def _show_standings(self) -> None:
        names = [name_key(each.new_name) for each in self._used()]
        for each in self.rows.values():
            each.show_standing(merged=names.count(name_key(each.new_name)) > 1)

    def _offer_merges(self, merging: ClassRow, menu: QMenu) -> None:
        menu.clear()
        for name in dict.fromkeys(each.new_name for each in self._used()):
            if name != merging.new_name:
                menu.addAction(plain_caption(name), partial(merging.name.setText, name))
