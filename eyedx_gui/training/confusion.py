"""A confusion matrix whose cells are buttons."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.models.vocabulary import plain
from eyedx_gui.training.parts import spaced_grid
from eyedx_gui.widgets import Button, Label

if TYPE_CHECKING:
    from engine.training.evaluation.metrics import Confusion

RIGHT, WRONG = "31, 116, 212", "230, 110, 30"  # blue and orange, which suit either theme

Opener = Callable[[str, str, Sequence[int]], None]  # a title, the label to explain, the cases


class Matrix(QWidget):
    def __init__(self, confusion: "Confusion", open_cases: Opener) -> None:
        super().__init__()
        self.cells: dict[tuple[int, int], Button] = {}
        grid = spaced_grid(3, 3)
        self.setLayout(grid)
        grid.addWidget(Label(plain(confusion.title), "strong", wrap=True), 0, 0, 1, -1)
        names = [plain(name) for name in confusion.classes]
        for truth, name in enumerate(names):
            top, side = Label(name, "caption", wrap=True), Label(name, wrap=True)
            top.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
            side.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            side.setIndent(8)
            grid.addWidget(top, 1, truth + 1)
            grid.addWidget(side, truth + 2, 0)
            grid.setColumnStretch(truth + 1, 1)
            total = sum(map(len, confusion.cells[truth]))
            for call, cases in enumerate(confusion.cells[truth]):
                about = f"{plain(confusion.title)}: " if confusion.title else ""
                title = f"{about}{name}, called {names[call]}"
                label = confusion.title or confusion.classes[call]
                cell = Button(f"{len(cases):,}", partial(open_cases, title, label, cases), "cell")
                cell.setAccessibleName(f"{title}: {len(cases)}")
                cell.setEnabled(bool(cases))
                if cases:
                    shade = f"{RIGHT if truth == call else WRONG}, {0.12 + len(cases) / total / 2}"
                    cell.setStyleSheet(f"background: rgba({shade})")
                    cell.setCursor(Qt.CursorShape.PointingHandCursor)
                grid.addWidget(cell, truth + 2, call + 1)
                self.cells[truth, call] = cell
        self.setMaximumWidth(220 + 130 * len(names))
