"""Controls under the image: the slices of a volume, the band of a spectrum, the overlay."""

from collections.abc import Container, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QWidget

from engine.models.vocabulary import plain
from eyedx_gui import theme
from eyedx_gui.review import wording
from eyedx_gui.review.scenes import Band
from eyedx_gui.widgets import STRETCH, ElidedLabel, Label, column, row

MARK = 8  # the room above the bars for marks
INSET = 7  # half a slider's handle, so that bars line up with it


def slider(name: str, highest: int, value: int = 0) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setAccessibleName(name)
    made.setMaximum(highest)
    made.setValue(value)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


class Bars(QWidget):
    """Values from 0 to 1. Some are lit, and some carry a mark."""

    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.values: Sequence[float] = ()
        self._lit: Container[int] = ()
        self._marked: Container[int] = ()
        self.setAccessibleName(name)
        self.setFixedHeight(48)

    def plot(
        self, values: Sequence[float], lit: Container[int], marked: Container[int] = ()
    ) -> None:
        self.values, self._lit, self._marked = values, lit, marked
        self.update()

    def _pitch(self) -> float:
        return (self.width() - 2 * INSET) / max(len(self.values), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, pitch = theme.colours(), self._pitch()
        faint = QColor(colours.muted)
        faint.setAlphaF(0.4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.alert))
            for number, value in enumerate(self.values):
                height = max(2, value * (self.height() - MARK))
                left = INSET + (number + 0.1) * pitch
                bar = QRectF(left, self.height() - height, pitch * 0.8, height)
                painter.fillRect(bar, QColor(colours.accent) if number in self._lit else faint)
                if number in self._marked:
                    x = bar.center().x()
                    painter.drawPolygon(
                        [QPointF(x - 4, 0), QPointF(x + 4, 0), QPointF(x, MARK - 2)]
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(int((event.position().x() - INSET) / self._pitch()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


class SliceStrip(QWidget):
    moved = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.label = ElidedLabel(role="caption")
        self.bars = Bars("Score of each slice")
        self.slider = slider("Slice", 0)
        self.setLayout(column(self.label, self.bars, self.slider, spacing=2))
        self.bars.picked.connect(self.slider.setValue)
        self.slider.valueChanged.connect(self.moved)

    def step(self, by: int) -> None:
        self.slider.setValue(self.slider.value() + by)

    def show_slices(
        self, frame: int, frames: int, label: str, scores: Sequence[float], deciding: Sequence[int]
    ) -> None:
        self.slider.blockSignals(True)
        self.slider.setMaximum(frames - 1)
        self.slider.setValue(frame)
        self.slider.blockSignals(False)
        self.bars.plot(scores, (frame,), deciding)
        self.bars.setVisible(bool(scores))
        score = f"{label} {wording.percent(scores[frame])}" if any(scores[frame:][:1]) else ""
        marks = "Marked slices decided the result" if deciding else ""
        self.label.setText(wording.joined(f"Slice {frame + 1} of {frames}", score, marks))


class BandStrip(QWidget):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.label = ElidedLabel(role="caption")
        self.bars = Bars("Radial profile")
        self.low = slider("Lowest frequency", 100, 5)
        self.high = slider("Highest frequency", 100, 30)
        ends = row(Label("From", "muted"), self.low, Label("to", "muted"), self.high)
        self.setLayout(column(self.label, self.bars, ends, spacing=4))
        self.low.valueChanged.connect(self._move_low)
        self.high.valueChanged.connect(self._move_high)
        self.low.setMaximum(99)
        self.high.setMinimum(1)

    @property
    def band(self) -> Band:
        return self.low.value() / 100, self.high.value() / 100

    def _move_low(self, value: int) -> None:
        self.high.setValue(max(self.high.value(), value + 1))
        self.moved.emit()

    def _move_high(self, value: int) -> None:
        self.low.setValue(min(self.low.value(), value - 1))
        self.moved.emit()

    def show_profile(self, profile: Sequence[float]) -> None:
        low, high = self.band
        least, greatest = min(profile, default=0), max(profile, default=0)
        values = [(value - least) / (greatest - least or 1) for value in profile]
        self.bars.plot(values, range(round(low * len(values)), round(high * len(values))))
        band = f"Band: {low:.0%} to {high:.0%} of the finest detail"
        self.label.setText(wording.joined("Radial profile, coarse to fine", band))


class OverlayStrip(QWidget):
    changed = Signal()
    label_chosen = Signal(str)

    def __init__(self, opacity: float) -> None:
        super().__init__()
        self._labels: list[str] = []
        self.switch, self.choice = QCheckBox("Overlay"), QComboBox()
        self.switch.setChecked(True)
        self.switch.setToolTip("Blink it with B")
        self.choice.setAccessibleName("Finding shown by the overlay")
        self.choice.setMinimumWidth(120)
        self.choice.setMaximumWidth(320)
        for control in (self.switch, self.choice):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.opacity = slider("Overlay opacity", 100, round(100 * opacity))
        self.opacity.setFixedWidth(120)
        layout = row(self.switch, self.choice, STRETCH, Label("Opacity", "muted"), self.opacity)
        layout.setStretch(1, 100)
        self.setLayout(layout)
        self.switch.toggled.connect(self.changed)
        self.opacity.valueChanged.connect(self.changed)
        self.choice.activated.connect(self._choose)

    def show_labels(self, labels: list[str], chosen: str) -> None:
        if labels != self._labels:
            self._labels = labels
            self.choice.clear()
            self.choice.addItems([plain(label) for label in labels])
        self.choice.setCurrentIndex(labels.index(chosen) if chosen else -1)
        self.setEnabled(bool(chosen))

    def next_label(self) -> None:
        self._choose((self.choice.currentIndex() + 1) % len(self._labels))

    def _choose(self, number: int) -> None:
        self.label_chosen.emit(self._labels[number])
