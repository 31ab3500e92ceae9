"""The three panes of a review, and the commands that concern the worklist as a whole."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtWidgets import QFrame, QSplitter

from engine.records import shelf
from engine.records.entries import Entry
from engine.records.worklist import AUTOMATIC
from engine.text import counted
from eyedx_gui import dialogs
from eyedx_gui.commands import Choice, Commands
from eyedx_gui.jobs import JobRunner
from eyedx_gui.preferences import Preferences
from eyedx_gui.review.case_list import CaseList
from eyedx_gui.review.decision_panel import DecisionPanel
from eyedx_gui.review.exports import ExportForm
from eyedx_gui.review.opening import Opener
from eyedx_gui.review.result_panel import ResultPanel
from eyedx_gui.review.scenes import View
from eyedx_gui.review.session import Session
from eyedx_gui.review.viewer import Viewer
from eyedx_gui.widgets import STRETCH, Label, column, holder

PANE_WIDTHS = [350, 680, 330]
HINTS = (
    "A case’s findings appear here.\n\n"
    "Press A to agree, C to correct, or U to mark it ungradable. F1 lists every key."
)
NEED_A_WORKLIST = (
    *("add_folder", "close", "delete", "rescore_shown", "pause", "cancel"),
    *("next", "previous", "next_unreviewed", "sort", "search", *View),
)


class Workstation(QSplitter):
    def __init__(self, preferences: Preferences, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.session = session = Session(self, preferences)
        self.opener, self.exporter = Opener(session), JobRunner(self)
        self.cases, self.viewer = CaseList(session, commands), Viewer(session, commands)
        self.result = ResultPanel(session, commands)
        self.decision = DecisionPanel(session, commands)
        side = QFrame()
        side.setObjectName("pane")
        side.setMinimumWidth(290)
        self._hints = holder(column(STRETCH, Label(HINTS, "muted", wrap=True), STRETCH, margin=32))
        side.setLayout(column(self._hints, self.result, self.decision, spacing=0))
        for pane in (self.cases, self.viewer, side):
            self.addWidget(pane)
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.setStretchFactor(1, 1)
        self.setSizes(preferences.pane_widths or PANE_WIDTHS)

        commands.bind(
            add_folder=self._add_folder,
            export=self._export,
            close=self.opener.close,
            delete=self._confirm_deletion,
        )
        commands.offer("worklists", self._worklists)
        commands.offer(
            "rescore_case", partial(self._models, lambda: [session.open_review.selected or 0])
        )
        commands.offer("rescore_shown", partial(self._models, lambda: session.open_review.listed))
        self.result.findings.chosen.connect(self.viewer.choose_label)
        self.viewer.label_shown.connect(self.result.findings.light)
        self.decision.note_finished.connect(self.cases.table.setFocus)
        self.exporter.failed.connect(session.failed)
        self.exporter.finished.connect(session.scoring.wake)  # it may have found changed files
        self.exporter.busy_changed.connect(self._follow)
        session.opened.connect(self._enable_commands)
        session.selected.connect(self._follow)
        session.show(None)

    def reviewed_entries(self) -> list[Entry]:
        items = self.session.review.worklist.all() if self.session.review else []
        return [
            Entry(item.result, item.decision)
            for item in items
            if item.result and item.decision and not item.missing
        ]

    def _enable_commands(self) -> None:
        self._commands.enable(**dict.fromkeys(NEED_A_WORKLIST, self.session.review))

    def _follow(self) -> None:
        self._commands.enable(export=self.session.review and not self.exporter.busy)
        self._hints.setVisible(not self.session.item)
        for panel in (self.result, self.decision):
            panel.setVisible(bool(self.session.item))

    def _add_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Add a folder to this worklist"):
            self.opener.add([folder])

    def _export(self) -> None:
        self.decision.finish_note()
        dialogs.present(ExportForm(self, self.session, self.exporter))

    def _confirm_deletion(self) -> None:
        worklist = self.session.open_review.worklist
        decisions = counted(sum(len(item.decisions) for item in worklist.all()), "decision")
        question = (
            f"Delete the worklist “{shelf.title_of(worklist.folder)}”, with its results, its "
            f"{decisions} and any pictures pasted into it?\n\n"
            "This cannot be undone. Your image files are not touched."
        )
        dialogs.confirm(self, question, "Delete", self.opener.delete)

    def _worklists(self) -> Iterator[Choice]:
        for place in shelf.places():
            yield shelf.title_of(place), partial(self.opener.load, place)

    def _models(self, ids: Callable[[], Sequence[int]]) -> Iterator[Choice]:
        for name in (AUTOMATIC, *self.session.models):
            caption = name or "The right model for each image"
            yield caption, partial(self.session.rescore, ids(), name)
