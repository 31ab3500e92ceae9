"""What the wizard's pages are built from."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QButtonGroup, QComboBox, QGridLayout, QLayout, QRadioButton, QWidget

from eyedx_gui.training.draft import Draft
from eyedx_gui.widgets import STRETCH, Card, Item, Label, column, holder, row, scrolling, set_tone

PAGE_WIDTH = 1120


class Page(QWidget):
    """One step. It says `changed` whenever `ready` or the draft may have."""

    changed = Signal()

    step = ""
    forward = "Next"  # the caption of the button that leaves it

    def __init__(self, draft: Draft, title: str, subtitle: str) -> None:
        super().__init__()
        self.draft = draft
        self.title, self.subtitle = Label(title, "title"), Label(subtitle, "muted", wrap=True)

    def fill(self, *items: Item) -> None:
        content = column(column(self.title, self.subtitle, spacing=2), *items, STRETCH, spacing=14)
        content.setContentsMargins(28, 20, 28, 20)
        self.scroller = scrolling(centred(content))
        self.setLayout(column(self.scroller))

    @property
    def reachable(self) -> bool:
        return True

    @property
    def ready(self) -> bool:
        """Whether the user may go on."""
        return True

    @property
    def obstacle(self) -> str:
        """What is wrong, to be said beside the button when the page may have scrolled past it."""
        return ""

    def enter(self) -> None:
        """Called each time the page is shown."""

    def leave(self) -> None:
        """Called as another page takes its place."""


def centred(layout: QLayout) -> QLayout:
    inner = holder(layout)
    inner.setMaximumWidth(PAGE_WIDTH)
    outer = row(STRETCH, inner, STRETCH, spacing=0)
    outer.setStretch(1, 1000)
    return outer


class Slot(QWidget):
    """A place whose content is replaced whole. It takes no room while empty."""

    def __init__(self) -> None:
        super().__init__()
        self._box = column()
        self._content: QWidget | None = None
        self.setLayout(self._box)
        self.hide()

    def put(self, *items: Item) -> None:
        if self._content:
            self._content.hide()
            self._content.deleteLater()
        self._content = holder(column(*items, spacing=14))
        self._box.addWidget(self._content)
        self.setVisible(bool(items))


class Tile(Card):
    """One of several choices, with a line on what it is for."""

    picked = Signal()  # by the user, with the mouse or the arrow keys

    def __init__(self, group: QButtonGroup, title: str, summary: str) -> None:
        self.radio, self.badge = QRadioButton(title), Label(role="caption")
        self.radio.setAccessibleDescription(summary)
        set_tone(self.badge, "accent")
        heading = row(self.radio, STRETCH, self.badge)
        super().__init__(heading, Label(summary, "muted", wrap=True), STRETCH, spacing=4, margin=12)
        group.addButton(self.radio)
        self.radio.toggled.connect(self._show_choice)

    def tick(self) -> None:
        with QSignalBlocker(self):
            self.radio.setChecked(True)

    def _show_choice(self, chosen: bool) -> None:
        set_tone(self, "accent" if chosen else "")
        if chosen:
            self.picked.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.radio.click()


class Chooser(QComboBox):
    """Scrolling the page past it never changes it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def spaced_grid(across: int, down: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(across)
    grid.setVerticalSpacing(down)
    grid.setContentsMargins(0, 0, 0, 0)
    return grid


def even_grid(widgets: Sequence[QWidget], columns: int, spacing: int = 10) -> QGridLayout:
    grid = spaced_grid(spacing, spacing)
    for place, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(place, columns))
    for place in range(columns):
        grid.setColumnStretch(place, 1)
    return grid


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> QGridLayout:
    grid = spaced_grid(20, 8)
    for line, cells in enumerate((headers, *rows)):
        for place, text in enumerate(cells):
            grid.addWidget(Label(text, "" if line else "section", wrap=not place), line, place)
            grid.setColumnStretch(place, 1)
    return grid
