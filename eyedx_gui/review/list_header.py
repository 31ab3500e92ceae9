"""Above the worklist: its name, its counts, and the ways to narrow it. Its height never changes."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from engine.models.vocabulary import plain
from engine.records import shelf
from engine.records.items import Tag, finding_tag
from engine.text import counted
from eyedx_gui.commands import Commands
from eyedx_gui.review import wording
from eyedx_gui.review.state import Review
from eyedx_gui.widgets import Button, ElidedLabel, Label, column, named, row, set_tone

FILTERS = {
    "": "All cases",
    Tag.UNREVIEWED: "To review",
    Tag.FINDING: "Findings",
    Tag.UNCERTAIN: "Uncertain",
    Tag.UNGRADABLE: "Ungradable",
    Tag.REFUSED: "Unreadable or no model",
}
TILES = {Tag.FINDING: "alert", Tag.UNCERTAIN: "caution", Tag.UNGRADABLE: "", Tag.UNREVIEWED: ""}


class Tile(Button):
    """A count that is also a filter."""

    def __init__(self, caption: str) -> None:
        super().__init__("", role="tile")
        self.number = Label("0", "heading")
        labels = self.number, Label(caption, "caption")
        for label in labels:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(*labels, spacing=0, margin=3))
        self.setCheckable(True)
        self.setFixedHeight(50)
        self.setAccessibleName(caption)


class ListHeader(QWidget):
    narrowed = Signal()

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.title, self.total = ElidedLabel(role="heading"), ElidedLabel(role="caption")
        self.tiles = {tag: Tile(FILTERS[tag]) for tag in TILES}
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search by patient, eye, file name or note")
        self.filter = named(QComboBox(maxVisibleItems=20), "Filter")
        self.filter.setFixedWidth(128)
        self.filter.view().setMinimumWidth(260)
        self.filter.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        names = row(column(self.title, self.total, spacing=0), commands.button("export", "Export…"))
        names.setStretch(0, 1)
        tiles = row(*self.tiles.values(), spacing=6)
        self.setLayout(column(names, tiles, row(self.search, self.filter), spacing=10, margin=12))

        for tag, tile in self.tiles.items():
            tile.clicked.connect(partial(self._press_tile, tag))
        self.filter.activated.connect(self.narrowed)
        self.search.textChanged.connect(self.narrowed)

    @property
    def tag(self) -> str:
        return self.filter.currentData() or ""

    def _press_tile(self, tag: str, checked: bool = False) -> None:
        self.filter.setCurrentIndex(self.filter.findData("" if tag == self.tag else str(tag)))
        self.narrowed.emit()

    def start(self, review: Review) -> None:
        self.title.setText(shelf.title_of(review.worklist.folder))
        self.search.blockSignals(True)
        self.search.clear()
        self.search.blockSignals(False)
        self.filter.clear()
        for tag, caption in FILTERS.items():
            self.filter.addItem(caption, str(tag))
        self.count(review)
        self.filter.setCurrentIndex(max(0, self.filter.findData(review.tag)))
        review.tag = self.tag

    def count(self, review: Review) -> None:
        counts, total = review.worklist.counts, len(review.worklist.items)
        for tag, tile in self.tiles.items():
            tile.number.setText(f"{counts[tag]:,}")
            tile.setAccessibleDescription(tile.number.text())
            tile.setChecked(tag == review.tag)
            set_tone(tile.number, TILES[tag] if counts[tag] else "")
        for each in list(counts):
            if each.startswith(finding_tag("")) and self.filter.findData(each) < 0:
                self.filter.addItem(plain(each.removeprefix(finding_tag(""))), each)
        listed = f"{len(review.listed):,} of " if review.tag or review.search else ""
        refused = f"{counts[Tag.REFUSED]:,} could not be scored" if counts[Tag.REFUSED] else ""
        self.total.setText(wording.joined(listed + counted(total, "case"), refused))
