"""The dark area that images are shown on, with zoom and pan."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from eyedx_gui.review.camera import Camera
from eyedx_gui.review.painting import Picture, size_of, size_of_frame
from eyedx_gui.review.scenes import Pane

ZOOM_STEP = 1.3
WHEEL_NOTCH = 120


class Stage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = Picture()
        self._grabbed = self._dragged = QPointF()
        self.setAccessibleName("Image")
        self.setMinimumSize(320, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def show_picture(self, picture: Picture) -> None:
        self.picture = replace(picture, cameras=self.picture.cameras)
        self.setAccessibleDescription(picture.message or picture.caption)
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if picture.panes else Qt.CursorShape.ArrowCursor
        )
        self.update()

    def fit(self) -> None:
        self.picture = replace(self.picture, cameras={})
        self.update()

    def zoom(self, steps: float, about: QPointF | None = None) -> None:
        """About a point, or else the first pane about its middle."""
        if found := self._pane_at(about or QPointF()):
            pane, frame = found
            at = (about or frame.center()) - frame.topLeft()
            sizes = size_of(pane), size_of_frame(frame)
            self._aim(
                pane, self.picture.camera(pane).zoomed(ZOOM_STEP**steps, (at.x(), at.y()), *sizes)
            )

    def _pane_at(self, point: QPointF) -> tuple[Pane, QRectF] | None:
        placed = list(zip(self.picture.panes, self.picture.frames(self.size()), strict=True))
        return max(placed, key=lambda each: each[1].contains(point), default=None)

    def _aim(self, pane: Pane, camera: Camera) -> None:
        self.picture = replace(self.picture, cameras=self.picture.cameras | {pane.camera: camera})
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.picture.paint(painter, self.size())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(event.angleDelta().y() / WHEEL_NOTCH, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = self._dragged = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if found := self._pane_at(self._grabbed):
            pane, frame = found
            moved, self._dragged = event.position() - self._dragged, event.position()
            sizes = size_of(pane), size_of_frame(frame)
            self._aim(pane, self.picture.camera(pane).panned((moved.x(), moved.y()), *sizes))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()
