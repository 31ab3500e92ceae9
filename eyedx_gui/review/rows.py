"""The worklist's rows. Only those on screen cost anything, however long the list."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QTransform
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.models.vocabulary import listed
from engine.records.entries import VERDICTS, Verdict
from engine.records.items import Item, files_of
from engine.scoring.results import Status
from eyedx_gui import theme
from eyedx_gui.review import wording
from eyedx_gui.review.painting import LEFT, RIGHT, as_image
from eyedx_gui.review.prefetch import Failure, Prefetcher
from eyedx_gui.review.scenes import thumbnail
from eyedx_gui.review.state import Review
from eyedx_gui.widgets import plain_tip

HEIGHT, THUMBNAIL = 68, 52
STATES = VERDICTS | {Verdict.UNGRADABLE: "Ungradable"}
Index = QModelIndex | QPersistentModelIndex


class Rows(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.review: Review | None = None

    def item(self, row: int) -> Item:
        assert self.review
        return self.review.worklist.items[self.review.listed[row]]

    def headline(self, item: Item) -> tuple[str, str]:
        assert self.review
        return wording.headline(item, item.id in self.review.worklist.queue)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.review.listed) if self.review else 0

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Rows are painted, so this text is for screen readers and tooltips."""
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        item = self.item(index.row())
        state = item.decision.in_words if item.decision else "Not reviewed"
        answer = listed(item.result.prediction if item.result else ())
        lines = [wording.who(item.case), answer or self.headline(item)[0], _sureness(item), state]
        text = "\n".join(filter(None, [*lines, *map(str, files_of(item.case))]))
        return plain_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def show(self, review: Review | None) -> None:
        self.beginResetModel()
        self.review = review
        if review:
            review.arrange()
        self.endResetModel()

    def append_newcomers(self) -> None:
        if self.review and (ids := self.review.newcomers()):
            first = len(self.review.listed)
            self.beginInsertRows(QModelIndex(), first, first + len(ids) - 1)
            self.review.listed += ids
            self.endInsertRows()


class RowPainter(QStyledItemDelegate):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._rows = rows
        self.thumbnails = Prefetcher(self, lambda key: thumbnail(key[0], 2 * THUMBNAIL), 400)

    def fetch(self, rows: range) -> None:
        self.thumbnails.want([_thumbnail_key(self._rows.item(row)) for row in rows])

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item, colours, box = self._rows.item(index.row()), theme.colours(), option.rect
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.fillRect(box.adjusted(0, HEIGHT - 1, 0, 0), QColor(colours.hover))
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(colours.accent_soft))
            painter.fillRect(QRect(box.x(), box.y(), 3, HEIGHT), QColor(colours.accent))
        self._paint_thumbnail(painter, item, QRect(box.x() + 12, box.y() + 8, THUMBNAIL, THUMBNAIL))

        strong, small = QFont(option.font), QFont(option.font)
        strong.setWeight(QFont.Weight.DemiBold)
        small.setPixelSize(11)
        headline, tone = self._rows.headline(item)
        result, state = item.result, STATES[item.decision.verdict] if item.decision else ""
        if result and len(result.prediction) > 1:
            headline += f" +{len(result.prediction) - 1}"
        scored = bool(result and result.status is Status.OK)
        plain_colour = colours.text if scored else colours.muted
        source = wording.joined(wording.kind(result) if result else "", wording.where(item.case))
        doubt = (
            "File missing" if item.missing else "Uncertain" if result and result.uncertain else ""
        )
        confidence = wording.percent(result.confidence) if result and scored else ""
        lines = (
            (wording.who(item.case), strong, colours.text, state and f"✓ {state}", colours.accent),
            (
                headline,
                option.font,
                getattr(colours, tone, plain_colour),
                confidence,
                colours.muted,
            ),
            (source, small, colours.muted, doubt, colours.caution),
        )
        for number, (text, font, colour, aside, aside_colour) in enumerate(lines):
            left = THUMBNAIL + 22
            line = QRect(box.x() + left, box.y() + 6 + 19 * number, box.width() - left - 10, 18)
            if aside:
                painter.setFont(small)
                painter.setPen(QColor(aside_colour))
                painter.drawText(line, RIGHT, aside)
                line.adjust(0, 0, -QFontMetrics(small).horizontalAdvance(aside) - 8, 0)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            short = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideMiddle, line.width())
            painter.drawText(line, LEFT | Qt.TextFlag.TextSingleLine, short)
        painter.restore()

    def _paint_thumbnail(self, painter: QPainter, item: Item, box: QRect) -> None:
        pixels = self.thumbnails.get(_thumbnail_key(item))
        if pixels is None or isinstance(pixels, Failure):
            brush = QBrush(QColor(theme.colours().hover))
        else:
            height, width = pixels.shape[:2]
            scale = THUMBNAIL / min(height, width)
            left, top = (THUMBNAIL - width * scale) / 2, (THUMBNAIL - height * scale) / 2
            brush = QBrush(as_image(pixels).copy())
            brush.setTransform(QTransform(scale, 0, 0, scale, box.x() + left, box.y() + top))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(brush)
        painter.drawRoundedRect(box, 6, 6)


def _thumbnail_key(item: Item) -> tuple[object, ...]:
    return files_of(item.case)[-1], item.stamp


def _sureness(item: Item) -> str:
    result = item.result
    if not result or result.status is not Status.OK:
        return ""
    confidence = f"Confidence {wording.percent(result.confidence)}"
    return wording.joined(confidence, "Uncertain" if result.uncertain else "")
