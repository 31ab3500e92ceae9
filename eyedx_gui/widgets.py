"""Small parts that every tab is built from. Text given to them is never read as markup."""

import html
import time
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from engine.jobs import Progress
from eyedx_gui.jobs import JobRunner

STRETCH = None  # among the items of a row or column: room that grows
Item = QWidget | QLayout | None
Widget = TypeVar("Widget", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def _filled(box: Box, items: tuple[Item, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def named(widget: Widget, name: str) -> Widget:
    """With a name for screen readers."""
    widget.setAccessibleName(name)
    return widget


def holder(layout: QLayout) -> QWidget:
    """A layout as a widget, so that it can be hidden, stacked or scrolled."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(holder(layout))
    return area


def set_tone(widget: QWidget, tone: str) -> None:
    """Colour a Label or Banner: "accent", "alert", "caution", or "" for none."""
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as it is. Tooltips have no plain-text mode."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'


def plain_caption(text: str) -> str:
    """A caption for a button or menu item, where a lone & would mark a shortcut."""
    return text.replace("&", "&&")


class Label(QLabel):
    """Roles: title, heading, strong, section, muted, caption."""

    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)

    def say(self, text: str) -> None:
        """Show `text`, and take no room if there is none."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that gives way to the layout, for names of any length."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class Button(QPushButton):
    """Roles: primary, quiet, segment."""

    def __init__(self, text: str, on_click: Callable[[], object] | None = None, role: str = ""):
        super().__init__(text)
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        if on_click:
            self.clicked.connect(lambda: on_click())


class Card(QFrame):
    def __init__(self, *items: Item, spacing: int = 8, margin: int = 16) -> None:
        super().__init__()
        self.setLayout(column(*items, spacing=spacing, margin=margin))


class Banner(QFrame):
    """A notice in the flow of the page, with any buttons beside it. Hidden while empty."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(self.label, *buttons, margin=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, tone: str = "") -> None:
        self.label.setText(text)
        set_tone(self, tone)
        self.setVisible(bool(text))

    def alert(self, text: str) -> None:
        self.say(text, "alert")


class ProgressStrip(QWidget):
    """A runner's stage, count and time left, over a bar. Shown only while it is busy."""

    def __init__(self, runner: JobRunner, cancellable: bool = True) -> None:
        super().__init__()
        self.label = Label(role="caption", wrap=True)
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.cancel_button = Button("Cancel", runner.cancel, "quiet")
        layout = row(column(self.label, self.bar, spacing=4), self.cancel_button)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.cancel_button.setVisible(cancellable)
        self._show_busy(runner.busy)
        runner.busy_changed.connect(self._show_busy)
        runner.progressed.connect(self.show_progress)

    def _show_busy(self, busy: bool) -> None:
        self._first, self._began = Progress(""), 0.0
        self.show_progress(Progress("Starting"))
        self.setVisible(busy)

    def show_progress(self, progress: Progress) -> None:
        if progress.stage != self._first.stage or progress.done < self._first.done:
            self._first, self._began = progress, time.monotonic()
        self.bar.setMaximum(1000 if progress.total else 0)
        if not progress.total:
            self.label.setText(f"{progress.stage}…")
            return
        share = progress.done / progress.total
        self.bar.setValue(round(1000 * share))
        counted = f"{progress.done:,} of {progress.total:,}"
        text = f"{progress.stage}: {f'{share:.0%}' if progress.total > 1e6 else counted}"
        done, elapsed = progress.done - self._first.done, time.monotonic() - self._began
        if done and elapsed > 2:
            text += f", {duration(elapsed / done * (progress.total - progress.done))} left"
        self.label.setText(text)


def duration(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, round(seconds / 5) * 5)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
