"""The worklist pane. It sorts itself as results come, until the user takes hold of it."""

from functools import partial

from PySide6.QtCore import QItemSelection, Qt, QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from engine.records.items import Tag
from engine.text import counted
from eyedx_gui.commands import Commands
from eyedx_gui.review import wording
from eyedx_gui.review.list_header import ListHeader
from eyedx_gui.review.rows import HEIGHT, RowPainter, Rows
from eyedx_gui.review.session import Session
from eyedx_gui.widgets import STRETCH, Label, ProgressStrip, column, holder, row

REFRESH_MS = 100
CASES_PER_EXTRA_MS = 50  # a long list is sorted less often


class Table(QTableView):
    """A table of one column, since a list view would lay out every row."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self)
        self.row_painter = RowPainter(self.rows)
        self.setModel(self.rows)
        self.setItemDelegate(self.row_painter)
        self.setAccessibleName("Worklist")
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(HEIGHT)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.row_painter.thumbnails.ready.connect(self.viewport().update)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here."""

    def paintEvent(self, event: QPaintEvent) -> None:
        first = max(0, self.rowAt(0))
        last = min(first + self.height() // HEIGHT + 4, self.rows.rowCount())
        self.row_painter.fetch(range(first, last))
        super().paintEvent(event)


class CaseList(QFrame):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._revision = -1
        self.setObjectName("pane")
        self.setMinimumWidth(316)
        self.header, self.table = ListHeader(commands), Table()
        self.progress = ProgressStrip(session.scoring.runner, cancellable=False)
        self.held = Label(role="caption")
        self.sort_button = commands.button("sort", "", "quiet")
        self.pause_button = commands.button("pause", "Pause", "quiet")
        self.cancel_button = commands.button("cancel", "Cancel", "quiet")
        batch = row(
            self.progress, self.held, STRETCH, self.pause_button, self.cancel_button, spacing=2
        )
        batch.setStretch(0, 100)
        batch.setContentsMargins(12, 8, 6, 10)
        self._batch = holder(batch)
        # What comes and goes is below the rows, so that it never shifts them.
        self.setLayout(column(self.header, self.table, self.sort_button, self._batch, spacing=0))
        self._timer = QTimer(self, singleShot=True)
        self._connect(session, commands)

    def _connect(self, session: Session, commands: Commands) -> None:
        commands.bind(
            next=partial(self._step, 1),
            previous=partial(self._step, -1),
            next_unreviewed=lambda: session.select(session.open_review.next_unreviewed()),
            sort=self._sort_from_the_top,
            search=self._focus_search,
            pause=session.pause_or_resume,
            cancel=session.cancel_scoring,
        )
        self.header.narrowed.connect(self._narrow)
        self.header.search.returnPressed.connect(self._leave_search)
        self.table.selectionModel().selectionChanged.connect(self._pick)
        self._timer.timeout.connect(self._refresh)
        session.opened.connect(self._start)
        session.selected.connect(self._show_selection)
        session.changed.connect(self._refresh_soon)
        session.scoring.taken_in.connect(self._refresh)
        session.scoring.drained.connect(self._refresh)
        session.scoring.drained.connect(session.select_most_urgent)

    def _start(self) -> None:
        if review := self._session.review:
            self.header.start(review)
        self._sort()
        self.table.setFocus()

    def _narrow(self) -> None:
        review = self._session.open_review
        review.tag, review.search = self.header.tag, self.header.search.text()
        self._sort_from_the_top()

    def _step(self, by: int) -> None:
        self._session.select(self._session.open_review.neighbour(by))
        self.table.setFocus()

    def _focus_search(self) -> None:
        self.header.search.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _leave_search(self) -> None:
        review = self._session.open_review
        if review.listed and review.row < 0:
            self._session.select(review.listed[0])
        self.table.setFocus()

    def _sort_from_the_top(self) -> None:
        self._sort()
        self.table.scrollToTop()

    def _sort(self) -> None:
        self.table.rows.show(self._session.review)
        self._revision = self._session.review.worklist.revision if self._session.review else -1
        self._show_selection()
        self._show_state()

    def _pick(self, selection: QItemSelection) -> None:
        for index in selection.indexes():
            self._session.select(self.table.rows.item(index.row()).id)

    def _show_selection(self) -> None:
        review = self._session.review
        if review and review.row < 0 and review.selected:
            self.table.rows.append_newcomers()
        self.table.setCurrentIndex(self.table.rows.index(review.row if review else -1))

    def _refresh_soon(self) -> None:
        self._show_state()
        if not self._timer.isActive():
            self._timer.start(REFRESH_MS + self.table.rows.rowCount() // CASES_PER_EXTRA_MS)

    def _refresh(self) -> None:
        review = self._session.review
        if not review or review.worklist.revision == self._revision:
            return
        in_hand = review.selected or self.table.underMouse() or self.table.rowAt(0) > 0
        if in_hand and review.listed:
            self._revision = review.worklist.revision
            self.table.rows.append_newcomers()
            self._show_state()
        else:
            self._sort()

    def _show_state(self) -> None:
        review, scoring = self._session.review, self._session.scoring
        if not review:
            return
        self.header.count(review)
        self.table.viewport().update()
        self.sort_button.setVisible(review.unsorted > 0 and len(review.listed) > 1)
        self.sort_button.setText(f"Sort {counted(review.unsorted, 'new result')} by urgency")
        unscored = review.worklist.counts[Tag.UNSCORED]
        running = scoring.outstanding and not scoring.paused
        left = f"{len(review.worklist.queue):,} waiting" if review.worklist.queue else ""
        held = wording.joined("Paused", left) if scoring.outstanding else f"{unscored:,} not scored"
        self.held.say("" if scoring.runner.busy else held)
        self.pause_button.setText("Pause" if running else "Resume")
        self.cancel_button.setVisible(scoring.outstanding)
        self._batch.setVisible(bool(scoring.outstanding or unscored))
        self._commands.enable(pause=scoring.outstanding or unscored, cancel=scoring.outstanding)
