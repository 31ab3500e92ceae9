"""A confusion matrix of buttons, and the cases behind each."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QWidget

from engine.imaging.cases import Case
from engine.imaging.overlays import blend
from engine.models.vocabulary import plain
from engine.records.overlays import backdrop
from engine.scoring import routing
from engine.scoring.results import Result, Status
from engine.scoring.scorer import Scorer
from engine.training.audit.wording import counted
from engine.training.runs import Outcome
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.parts import Slot
from eyedx_gui.training.pictures import Thumbnail, reduced
from eyedx_gui.widgets import STRETCH, Banner, Button, ElidedLabel, Label, column, holder, row

RIGHT, WRONG = "31, 116, 212", "230, 110, 30"  # blue and orange, which suit either theme
SIDE = 210
ACROSS, DOWN = 4, 2  # pictures in view

Opener = Callable[[str, str, Sequence[int]], None]  # a title, the label to explain, the cases


class Matrix(QWidget):
    def __init__(self, outcome: Outcome, index: int, open_cases: Opener) -> None:
        super().__init__()
        confusion = outcome.evaluation.confusions[index]
        self.cells: dict[tuple[int, int], Button] = {}
        grid = QGridLayout(self, spacing=3)
        grid.setContentsMargins(0, 0, 0, 0)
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


class CasesDialog(QDialog):
    """Held-out cases under the model's overlay for one label, the most confident first."""

    def __init__(
        self, parent: QWidget, outcome: Outcome, title: str, label: str, cases: Sequence[int]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Held-out cases")
        self._label, self._scorer = label, Scorer(outcome.model, "cpu")
        results = [_result(outcome, case) for case in cases]
        self._results = sorted(results, key=lambda result: -result.probabilities[label])
        self._streams = len(dict.fromkeys(each.stream for each in outcome.model.branches))
        self._across = max(1, ACROSS // self._streams)
        self._first = 0
        self.thumbnails: list[Thumbnail] = []
        self._drawn: list[tuple[QImage, QImage]] = []
        self.overlays = QCheckBox(f"Show where it saw {plain(label)}".replace("&", "&&"))
        self.overlays.setChecked(True)
        self._back = Button("Previous", partial(self._turn, -1))
        self.more_button = Button("Next", partial(self._turn, 1))
        self._place, self._grid, self.notice = Label(role="muted"), Slot(), Banner()
        heading = column(Label(title, "heading", wrap=True), self._place, spacing=2)
        close = Button("Close", self.accept, "primary")
        foot = row(self.overlays, STRETCH, self._back, self.more_button, close)
        self.setLayout(column(heading, self._grid, STRETCH, self.notice, foot, margin=20))
        self.setMinimumWidth(ACROSS * (SIDE + 12) + 40)
        self.runner = JobRunner(self)
        self.runner.yielded.connect(self._add)
        self.runner.failed.connect(self.notice.alert)
        self.overlays.toggled.connect(self._paint)
        self.finished.connect(self.runner.shutdown)
        self._turn(0)

    def _turn(self, pages: int) -> None:
        size, count = self._across * DOWN, len(self._results)
        self._first += pages * size
        shown = self._results[self._first : self._first + size]
        last = self._first + len(shown)
        self._place.setText(f"{self._first + 1} to {last} of {counted(count, 'case')}")
        self._back.setEnabled(self._first > 0)
        self.more_button.setEnabled(last < count)
        self.thumbnails, self._drawn = [], []
        tiles = [self._tile(result) for result in shown]
        starts = range(0, len(tiles), self._across)
        self._grid.put(*(row(*tiles[at : at + self._across], STRETCH, spacing=12) for at in starts))
        self.runner.start(partial(_draw, self._scorer, shown, self._label))

    def _tile(self, result: Result) -> QWidget:
        path = result.case.path
        pictures = [Thumbnail(path, SIDE) for _ in range(self._streams)]
        self.thumbnails += pictures
        chance = ElidedLabel(f"{plain(self._label)} {result.probabilities[self._label]:.0%}")
        name = ElidedLabel(f"{path.parent.name}/{path.name}", "caption")
        return holder(column(row(*pictures, spacing=3), chance, name, spacing=2))

    def _add(self, pictures: tuple[QImage, QImage]) -> None:
        self._drawn.append(pictures)
        self._paint()

    def _paint(self) -> None:
        for thumbnail, pictures in zip(self.thumbnails, self._drawn, strict=False):
            thumbnail.show_image(pictures[self.overlays.isChecked()])


def _result(outcome: Outcome, case: int) -> Result:
    """As the model answered in the test, where no image is turned away."""
    model, answers = outcome.model, outcome.evaluation.answers
    sample = outcome.evaluation.samples[case]
    return Result(
        Case(sample.path, sample.paired_path),
        Status.OK,
        model=model.name,
        model_id=model.id,
        probabilities=dict(zip(answers.labels, answers.probabilities[case].tolist(), strict=True)),
        thresholds=model.thresholds,
        sources=tuple(routing.sources(model)),
    )


def _draw(scorer: Scorer, results: Sequence[Result], label: str) -> Iterator[tuple[QImage, QImage]]:
    """Each stream of each case, plain and under its overlay."""
    for result in results:
        for heat_map in scorer.explain(result, [label]):
            pixels = backdrop(heat_map, 2 * SIDE)
            yield reduced(pixels, SIDE), reduced(blend(pixels, heat_map.heat), SIDE)
