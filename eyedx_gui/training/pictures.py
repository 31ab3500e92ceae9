"""Small pictures, read in a worker."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.errors import UnreadableImage
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_image
from eyedx_gui import theme
from eyedx_gui.jobs import JobRunner
from eyedx_gui.review.painting import as_image
from eyedx_gui.widgets import plain_tip

SMOOTH = Qt.TransformationMode.SmoothTransformation
WHOLE = Qt.AspectRatioMode.KeepAspectRatio


class Picture(QWidget):
    """An image, whole and centred in whatever room it has."""

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.image = QImage()

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_ground(painter)
            if not self.image.isNull():
                ratio = self.devicePixelRatio()
                fitted = self.image.scaled(self.size() * ratio, WHOLE, SMOOTH)
                place = QRectF(0, 0, fitted.width() / ratio, fitted.height() / ratio)
                place.moveCenter(QRectF(self.rect()).center())
                painter.drawImage(place, fitted)

    def paint_ground(self, painter: QPainter) -> None:
        if self.image.isNull():
            painter.setPen(QColor(theme.colours().muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")


class Thumbnail(Picture):
    def __init__(self, path: Path, side: int) -> None:
        super().__init__(path.name)
        self.path = path
        self.setFixedSize(side, side)
        self.setToolTip(plain_tip(str(path)))

    def paint_ground(self, painter: QPainter) -> None:
        outline, colours = QPainterPath(), theme.colours()
        outline.addRoundedRect(self.rect(), 5, 5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(outline, QColor(colours.hover if self.image.isNull() else colours.canvas))
        painter.setClipPath(outline)


class ThumbnailLoader(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thumbnails: Sequence[Thumbnail] = ()
        self._runner = JobRunner(self)
        self._runner.yielded.connect(self._show)

    def load(self, thumbnails: Sequence[Thumbnail]) -> None:
        """Those given before are forgotten, so they may be deleted."""
        self._thumbnails = thumbnails
        wanted = [(each.path, each.width()) for each in thumbnails]
        self._runner.start(lambda: _read(wanted))

    def _show(self, read: tuple[int, QImage]) -> None:
        self._thumbnails[read[0]].show_image(read[1])


def reduced(pixels: Pixels, side: int) -> QImage:
    """A copy that is sharp in a square of this side, on a dense screen too."""
    return as_image(pixels).scaled(QSize(2 * side, 2 * side), WHOLE, SMOOTH).copy()


def _read(wanted: Sequence[tuple[Path, int]]) -> Iterator[tuple[int, QImage]]:
    for index, (path, side) in enumerate(wanted):
        try:
            yield index, reduced(read_image(path, 2 * side), side)
        except UnreadableImage:  # the audit reports it
            yield index, QImage()
