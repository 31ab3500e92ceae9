"""Draws panes, on the screen and into a saved picture alike."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMarginsF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from engine.imaging.overlays import colourise, save_png
from engine.imaging.pixels import Pixels
from eyedx_gui.review.camera import Camera, Size
from eyedx_gui.review.scenes import Pane
from eyedx_gui.theme import DARK

GAP, TITLE, FOOTER = 8, 22, 30
MOST_COLUMNS = 3  # which gives each wavelet level a row
GREATEST_SAVED_SCALE = 5
RAMP = colourise(np.linspace(0, 1, 128, dtype=np.float32)[None])
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Picture:
    panes: tuple[Pane, ...] = ()
    cameras: dict[str, Camera] = field(default_factory=dict)
    opacity: float = 0.0  # of the heat maps
    caption: str = ""  # along the foot
    legend: bool = False
    message: str = ""  # in place of panes

    def camera(self, pane: Pane) -> Camera:
        return self.cameras.get(pane.camera, Camera())

    def frames(self, size: QSize) -> list[QRectF]:
        """A grid with whichever number of columns shows the pictures largest."""
        title = TITLE if any(pane.title for pane in self.panes) else 0
        room = size.width() - GAP, size.height() - GAP - FOOTER

        def cell(columns: int) -> Size:
            rows = math.ceil(len(self.panes) / columns)
            return max(room[0] / columns - GAP, 1), max(room[1] / rows - GAP - title, 1)

        def area(columns: int) -> float:
            places = [Camera().place(size_of(pane), cell(columns)) for pane in self.panes]
            return sum(place[2] * place[3] for place in places) * (1 + columns / 10)

        columns = min(max(range(1, len(self.panes) + 1), key=area, default=0), MOST_COLUMNS)
        frames = []
        for number in range(len(self.panes)):
            (down, across), (width, height) = divmod(number, columns), cell(columns)
            left, top = GAP + across * (width + GAP), GAP + title + down * (height + GAP + title)
            frames.append(QRectF(left, top, width, height))
        return frames

    def paint(self, painter: QPainter, size: QSize) -> None:
        whole = QRectF(0, 0, size.width(), size.height())
        painter.fillRect(whole, QColor(DARK.canvas))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QColor(DARK.on_canvas))
        font = painter.font()
        font.setPixelSize(12 if self.panes else 14)
        painter.setFont(font)
        if not self.panes:
            centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(whole.marginsRemoved(QMarginsF(60, 0, 60, 0)), centred, self.message)
            return
        for pane, frame in zip(self.panes, self.frames(size), strict=True):
            self._paint_pane(painter, pane, frame)
        self._paint_footer(painter, whole.adjusted(12, whole.height() - FOOTER - GAP, -12, 0))

    def _paint_pane(self, painter: QPainter, pane: Pane, frame: QRectF) -> None:
        place = QRectF(*self.camera(pane).place(size_of(pane), size_of_frame(frame)))
        place.translate(frame.topLeft())
        shown = place.intersected(frame)
        painter.drawText(
            QRectF(shown.x(), shown.y() - TITLE, frame.width(), TITLE), LEFT, pane.title
        )
        needed = place.width() * painter.device().devicePixelRatioF()
        level = next((p for p in reversed(pane.levels) if p.shape[1] >= needed), pane.levels[0])
        painter.save()
        painter.setClipRect(frame)
        painter.drawImage(place, as_image(level))
        if pane.rings:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(DARK.alert), 1.5))
            for radius in pane.rings:
                across, down = radius * place.width() / 2, radius * place.height() / 2
                painter.drawEllipse(place.center(), across, down)
        if pane.layer:
            painter.setOpacity(self.opacity)
            painter.drawImage(place, as_image(pane.layer.colours))
        painter.restore()

    def _paint_footer(self, painter: QPainter, room: QRectF) -> None:
        if self.legend:
            painter.drawText(room, RIGHT, "strong")
            end = room.right() - painter.fontMetrics().horizontalAdvance("strong") - 6
            ramp = QRectF(end - 80, room.center().y() - 4, 80, 8)
            painter.fillRect(ramp, QColor(DARK.border))
            painter.drawImage(ramp, as_image(RAMP))
            room.setRight(ramp.left() - 6)
            painter.drawText(room, RIGHT, "weak")
            room.setRight(room.right() - 48)
        painter.drawText(room, LEFT | Qt.TextFlag.TextWordWrap, self.caption)

    def save(self, path: Path, size: QSize) -> None:
        """As it looks at `size`, enlarged towards the images' own resolution. For any thread."""
        scale = max(
            size_of(pane)[0] / self.camera(pane).place(size_of(pane), size_of_frame(frame))[2]
            for pane, frame in zip(self.panes, self.frames(size), strict=True)
        )
        scale = min(math.ceil(scale), GREATEST_SAVED_SCALE)
        pixels = np.zeros((size.height() * scale, size.width() * scale, 3), np.uint8)
        image = as_image(pixels)
        image.setDevicePixelRatio(scale)
        with QPainter(image) as painter:
            self.paint(painter, size)
        save_png(path, pixels)


def as_image(pixels: Pixels) -> QImage:
    """A view, not a copy, of contiguous RGB or RGBA uint8."""
    height, width, channels = pixels.shape
    layout = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.data, width, height, width * channels, layout)


def size_of(pane: Pane) -> Size:
    return pane.levels[0].shape[1], pane.levels[0].shape[0]


def size_of_frame(frame: QRectF) -> Size:
    return frame.width(), frame.height()
