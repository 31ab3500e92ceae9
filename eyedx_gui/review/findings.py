"""Each finding's probability, as a bar with its threshold marked."""

from collections.abc import Container, Mapping

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from engine.models.vocabulary import plain
from eyedx_gui import theme
from eyedx_gui.review import wording
from eyedx_gui.review.painting import LEFT, RIGHT
from eyedx_gui.widgets import column, plain_tip


class FindingBar(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.label, self.probability, self.tone, self.lit = "", 0.0, "", False
        self.threshold: float | None = None
        self.setFixedHeight(32)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the viewer's list and its key do the same

    def show_score(
        self, label: str, probability: float, threshold: float | None, tone: str
    ) -> None:
        self.label, self.probability = label, probability
        self.threshold, self.tone = threshold, tone
        limit = "" if threshold is None else f", flagged from {wording.percent(threshold)}"
        self.setAccessibleName(f"{plain(label)}: {wording.percent(probability)}{limit}")
        self.setToolTip(plain_tip(self.accessibleName()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, whole = theme.colours(), QRectF(self.rect())
        words, track = whole.adjusted(8, 1, -8, -12), whole.adjusted(8, 23, -8, -5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setWeight(QFont.Weight.DemiBold if self.tone else QFont.Weight.Normal)
            painter.setFont(font)
            painter.setPen(Qt.PenStyle.NoPen)
            filled = QRectF(track.x(), track.y(), track.width() * self.probability, track.height())
            for shape, colour, radius in (
                (whole, colours.accent_soft if self.lit else "transparent", 6),
                (track, colours.border, 2),
                (filled, getattr(colours, self.tone or "muted"), 2),
            ):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(shape, radius, radius)
            if self.threshold is not None:
                x = track.x() + track.width() * self.threshold
                painter.fillRect(QRectF(round(x) - 1, track.y() - 2, 2, 8), QColor(colours.text))
            painter.setPen(QColor(colours.text))
            painter.drawText(words, RIGHT, wording.percent(self.probability))
            room = int(words.width()) - 40
            name = painter.fontMetrics().elidedText(
                plain(self.label), Qt.TextElideMode.ElideRight, room
            )
            painter.drawText(words, LEFT, name)


class Findings(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[FindingBar] = []
        self._column = column(spacing=0)
        self.setLayout(self._column)

    def show_scores(
        self,
        probabilities: Mapping[str, float],
        thresholds: Mapping[str, float],
        flagged: Container[str],
        tone: str,
    ) -> None:
        """Flagged findings come first, in `tone`; then the likelier before the less likely."""
        while len(self.bars) < len(probabilities):
            self._add_bar()
        labels = sorted(probabilities, key=lambda each: (each not in flagged, -probabilities[each]))
        for number, bar in enumerate(self.bars):
            bar.setVisible(number < len(labels))
        for label, bar in zip(labels, self.bars, strict=False):
            its_tone = tone if label in flagged else ""
            bar.show_score(label, probabilities[label], thresholds.get(label), its_tone)

    def _add_bar(self) -> None:
        bar = FindingBar()
        bar.clicked.connect(lambda: self.chosen.emit(bar.label))
        self.bars.append(bar)
        self._column.addWidget(bar)

    def light(self, label: str) -> None:
        for bar in self.bars:
            bar.lit = bar.label == label
            bar.update()
