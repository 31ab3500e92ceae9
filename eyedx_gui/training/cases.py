"""The held-out cases behind one cell of a confusion matrix."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import count

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from engine.imaging.cases import Case
from engine.imaging.overlays import blend
from engine.imaging.reading import read_image
from engine.jobs import Progress
from engine.models.model import Model
from engine.models.vocabulary import plain
from engine.records.overlays import backdrop
from engine.scoring import routing
from engine.scoring.results import Result, Status
from engine.scoring.scorer import Scorer
from engine.text import counted
from engine.training.runs import Outcome
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Slot
from eyedx_gui.training.pictures import Thumbnail, reduced
from eyedx_gui.widgets import (
    STRETCH,
    Banner,
    Button,
    ElidedLabel,
    Label,
    ProgressStrip,
    column,
    holder,
    plain_caption,
    row,
)

SIDE = 210
ACROSS, DOWN = 4, 2  # pictures in view

Drawn = tuple[int, QImage, QImage]  # a picture's place, and it without and with its overlay


class CasesDialog(QDialog):
    """The most confident first. It is kept between uses, so closing never waits for an overlay."""

    def __init__(self, parent: QWidget, draft: Draft) -> None:
        super().__init__(parent)
        self.setWindowTitle("Held-out cases")
        self._draft, self._scorer_of = draft, lru_cache(1)(Scorer)
        self._runner = JobRunner(self)
        self.thumbnails: list[Thumbnail] = []
        self.overlays = QCheckBox()
        self.overlays.setChecked(True)
        self._back = Button("Previous", partial(self._turn, -1))
        self.more_button = Button("Next", partial(self._turn, 1))
        self._title, self._place = Label(role="heading", wrap=True), Label(role="muted")
        self._grid, self.notice = Slot(), Banner()
        close = Button("Close", self.accept, "primary")
        strip = ProgressStrip(self._runner, cancellable=False)
        foot = row(self.overlays, STRETCH, strip, self._back, self.more_button, close)
        heading = column(self._title, self._place, spacing=2)
        self.setLayout(
            column(heading, self._grid, STRETCH, self.notice, foot, spacing=12, margin=20)
        )
        self.setMinimumWidth(ACROSS * (SIDE + 12) + 40)
        self._runner.yielded.connect(self._add)
        self._runner.failed.connect(self.notice.alert)
        self.overlays.toggled.connect(self._paint)
        self.finished.connect(self._runner.cancel)

    def show_cases(self, title: str, label: str, cases: Sequence[int]) -> None:
        assert self._draft.outcome
        self._model, self._label = self._draft.outcome.model, label
        results = [_result(self._draft.outcome, case) for case in cases]
        self._results = sorted(results, key=lambda result: -result.probabilities[label])
        self._streams = len(set(self._model.settings.stream_names))
        self._first = 0
        self._title.setText(title)
        self.overlays.setText(plain_caption(f"Show the evidence for {plain(label)}"))
        self._turn(0)
        self.adjustSize()
        self.open()

    def _turn(self, pages: int) -> None:
        across, total = ACROSS // self._streams, len(self._results)
        self._first += pages * across * DOWN
        shown = self._results[self._first : self._first + across * DOWN]
        last = self._first + len(shown)
        self._place.setText(f"{self._first + 1} to {last} of {counted(total, 'case')}")
        self._back.setEnabled(self._first > 0)
        self.more_button.setEnabled(last < total)
        self.notice.say("")
        self.thumbnails = []
        self._drawn: dict[int, Sequence[QImage]] = {}
        tiles = [self._tile(result) for result in shown]
        lines = (tiles[start : start + across] for start in range(0, len(tiles), across))
        self._grid.put(*(row(*line, STRETCH, spacing=12) for line in lines))
        self._runner.start(
            partial(self._draw, self._model, self._draft.device(), shown, self._label)
        )

    def _tile(self, result: Result) -> QWidget:
        path = result.case.path
        pictures = [Thumbnail(path, SIDE) for _ in range(self._streams)]
        self.thumbnails += pictures
        chance = ElidedLabel(f"{plain(self._label)} {result.probabilities[self._label]:.0%}")
        name = ElidedLabel(f"{path.parent.name}/{path.name}", "caption")
        return holder(column(row(*pictures, spacing=3), chance, name, spacing=2))

    def _draw(
        self, model: Model, device: str, results: Sequence[Result], label: str
    ) -> Iterator[Drawn | Progress]:
        """The bare images come first, since the first overlay takes seconds."""
        for place, result in zip(count(step=self._streams), results):
            bare = reduced(read_image(result.case.path, 2 * SIDE), SIDE)
            yield place, bare, bare
        places = count()
        for done, result in enumerate(results):
            yield Progress("Drawing overlays", done, len(results))
            for heat_map in self._scorer_of(model, device).explain(result, [label]):
                pixels = backdrop(heat_map, 2 * SIDE)
                yield (
                    next(places),
                    reduced(pixels, SIDE),
                    reduced(blend(pixels, heat_map.heat), SIDE),
                )

    def _add(self, drawn: Drawn) -> None:
        self._drawn[drawn[0]] = drawn[1:]
        self._paint()

    def _paint(self) -> None:
        for place, pictures in self._drawn.items():
            self.thumbnails[place].show_image(pictures[self.overlays.isChecked()])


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
