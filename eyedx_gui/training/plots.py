"""ROC, calibration and t-SNE, drawn in a worker in the colours of the theme."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from eyedx_gui import theme
from eyedx_gui.jobs import JobRunner
from eyedx_gui.review.painting import as_image
from eyedx_gui.training.parts import even_grid
from eyedx_gui.training.pictures import Picture
from eyedx_gui.widgets import STRETCH, Banner, Card, Label, column

if TYPE_CHECKING:
    from engine.training.evaluation import Evaluation

PLOTS = {
    "roc": ("ROC", "The nearer a curve comes to the top left corner, the better."),
    "calibration": ("Calibration", "Honest probabilities lie on the diagonal."),
    "tsne": ("t-SNE", "Cases that the model sees as alike lie together."),
}


class Plots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._evaluation: Evaluation | None = None
        self._colours = theme.colours()
        self.pictures = {name: Picture(title) for name, (title, _) in PLOTS.items()}
        self._meanings = {
            name: Label(text, "muted", wrap=True) for name, (_, text) in PLOTS.items()
        }
        cards = []
        for name, picture in self.pictures.items():
            picture.setFixedHeight(440)
            heading = Label(PLOTS[name][0], "heading")
            cards.append(Card(heading, self._meanings[name], STRETCH, picture, spacing=6))
        self._notice, self._runner = Banner(), JobRunner(self)
        self.setLayout(column(self._notice, even_grid(cards[:2], 2, 14), cards[2], spacing=14))
        self._runner.yielded.connect(self._show)
        self._runner.failed.connect(self._notice.alert)

    def draw(self, evaluation: "Evaluation") -> None:
        self._evaluation, self._colours = evaluation, theme.colours()
        meaning = f"{PLOTS['calibration'][1]} {evaluation.calibration_sentence}"
        self._meanings["calibration"].setText(meaning)
        self._notice.say("")
        for picture in self.pictures.values():
            picture.show_image(QImage())
        self._runner.start(partial(_draw, evaluation, self._colours is theme.DARK))

    def changeEvent(self, event: QEvent) -> None:
        restyled = event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange)
        if restyled and self._evaluation and theme.colours() is not self._colours:
            self.draw(self._evaluation)

    def _show(self, drawn: tuple[str, QImage]) -> None:
        self.pictures[drawn[0]].show_image(drawn[1])


def _draw(evaluation: "Evaluation", dark: bool) -> Iterator[tuple[str, QImage]]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from engine.training.evaluation import plots

    for name in PLOTS:
        figure = getattr(plots, name)(evaluation, plots.DARK if dark else plots.LIGHT)
        figure.set_dpi(180)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        yield name, as_image(np.asarray(canvas.buffer_rgba())).copy()
