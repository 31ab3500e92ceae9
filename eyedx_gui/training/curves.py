"""Live curves over the epochs. They are painted here, since a plot library is slow to redraw."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from eyedx_gui import theme

MOST_POINTS = 600  # of one curve, however many steps there are
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Curves(QWidget):
    """Two figures against the epoch. Shares are drawn from 0 to 100%."""

    def __init__(self, name: str, titles: Mapping[str, str], shares: bool = False) -> None:
        super().__init__(accessibleName=name)
        self._titles, self._format = titles, ".0%" if shares else ".2f"
        self._shares = shares
        self.setMinimumHeight(240)
        self.clear(1)

    def clear(self, epochs: int) -> None:
        self._epochs = epochs
        self.points: dict[str, list[tuple[float, float]]] = {figure: [] for figure in self._titles}
        self.update()

    def add(self, epoch: float, figures: Mapping[str, float]) -> None:
        for figure, points in self.points.items():
            if figure in figures:
                if len(points) > 1 and points[-1][0] - points[-2][0] < self._epochs / MOST_POINTS:
                    points.pop()
                points.append((epoch, figures[figure]))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, frame = theme.colours(), QRectF(self.rect()).adjusted(46, 36, -12, -42)
        values = [value for points in self.points.values() for _, value in points]
        top = 1 if self._shares else _round_up(max(values, default=1))

        def place(epoch: float, value: float) -> QPointF:
            across, up = epoch / self._epochs, value / top
            return frame.bottomLeft() + QPointF(across * frame.width(), -up * frame.height())

        with QPainter(self) as painter:
            for value in (top * quarter / 4 for quarter in range(5)):
                left = place(0, value)
                painter.setPen(QColor(colours.border))
                painter.drawLine(QLineF(left, place(self._epochs, value)))
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(0, left.y() - 9, 40, 18), RIGHT, f"{value:{self._format}}")
            for epoch in range(0, self._epochs + 1, math.ceil(self._epochs / 10)):
                _centre(painter, place(epoch, 0) + QPointF(0, 13), str(epoch))
            _centre(painter, place(self._epochs / 2, 0) + QPointF(0, 32), "Epoch")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            left_edge = frame.left()
            for figure, colour in zip(self._titles, (colours.accent, colours.alert), strict=True):
                points = self.points[figure]
                latest = f" {points[-1][1]:{self._format}}" if points else ""
                legend = f"● {self._titles[figure]}{latest}"
                painter.setPen(QPen(QColor(colour), 2))
                painter.setBrush(QColor(colour))
                painter.drawText(QPointF(left_edge, 16), legend)
                left_edge += self.fontMetrics().horizontalAdvance(legend) + 24
                painter.drawPolyline([place(*point) for point in points])
                for point in points if figure.startswith("val_") else points[-1:]:
                    painter.drawEllipse(place(*point), 2.5, 2.5)


def _centre(painter: QPainter, point: QPointF, text: str) -> None:
    box = QRectF(point.x() - 40, point.y() - 9, 80, 18)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _round_up(value: float) -> float:
    """To a number whose quarters read well."""
    unit = 4 * 10 ** math.floor(math.log10(max(value, 0.04) / 4))
    return unit * math.ceil(max(value, 0.04) / unit)
