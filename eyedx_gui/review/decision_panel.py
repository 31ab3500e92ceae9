"""Agree, correct or mark ungradable, with a note. Each is saved at once."""

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from engine.imaging.cases import Kind
from engine.records.entries import Verdict
from engine.records.items import Item
from engine.scoring.results import Status
from eyedx_gui import dialogs
from eyedx_gui.commands import Commands
from eyedx_gui.review import wording
from eyedx_gui.review.forms import CorrectionForm, IdentityForm, PairingForm
from eyedx_gui.review.session import Session
from eyedx_gui.review.state import Review
from eyedx_gui.widgets import Label, column, row, set_tone

NOTE_DELAY_MS = 400
LONGEST_NOTE = 2000
INSET = QPoint(8, 32)  # leaves room for a title bar


class DecisionPanel(QFrame):
    note_finished = Signal()

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._noted: tuple[Review, int] | None = None  # the case that the note field belongs to
        self._note_continues = False
        self._typing = QTimer(self, singleShot=True, interval=NOTE_DELAY_MS)
        self.setObjectName("decision")
        self.state = Label(role="strong", wrap=True)
        self.signature = Label(role="caption", wrap=True)
        self.note = QLineEdit(placeholderText="Note (N)", maxLength=LONGEST_NOTE)
        self.note.setAccessibleName("Note")
        summary = row(
            column(self.state, self.signature, spacing=0), commands.button("undo", "Undo", "quiet")
        )
        summary.setStretch(0, 1)
        others = row(
            commands.button("correct", "Correct (C)"),
            commands.button("ungradable", "Ungradable (U)"),
        )
        agree = commands.button("agree", "Agree (A)", "primary")
        self.setLayout(column(summary, self.note, agree, others, margin=14))

        commands.bind(
            agree=self._agree,
            correct=self._correct,
            ungradable=lambda: session.decide(self._seen(), Verdict.UNGRADABLE),
            note=self.note.setFocus,
            undo=self._undo,
            identify=lambda: dialogs.present(IdentityForm(self, session, self._seen())),
            pair=self._pair,
        )
        self.note.textEdited.connect(lambda: self._typing.start())
        self.note.editingFinished.connect(self.finish_note)
        self.note.returnPressed.connect(self.note_finished)
        self._typing.timeout.connect(self._save_note)
        session.closing.connect(self.finish_note)
        session.selected.connect(self._show_case)
        session.changed.connect(self._follow)

    def _seen(self) -> Item:
        self.finish_note()
        assert self._session.item
        return self._session.item

    def _agree(self) -> None:
        item = self._seen()
        assert item.result
        scored = item.result.status is Status.OK
        verdict = Verdict.AGREED if scored else Verdict.UNGRADABLE
        self._session.decide(item, verdict, item.result.prediction)

    def _correct(self) -> None:
        form = CorrectionForm(self, self._session, self._seen())
        form.adjustSize()  # it goes in this corner, so that the image stays in view
        form.move(self.mapToGlobal(self.rect().bottomRight()) - form.rect().bottomRight() - INSET)
        dialogs.present(form)

    def _pair(self) -> None:
        item = self._seen()
        if item.case.paired_path:
            self._session.unpair(item)
        else:
            dialogs.present(PairingForm(self, self._session, item))

    def _undo(self) -> None:
        self.finish_note()
        self._session.undo()
        self._show_case()

    # The note

    def _save_note(self) -> None:
        self._typing.stop()
        if not self._noted or self._noted[0] is not self._session.review:
            return
        review, item_id = self._noted
        if (note := self.note.text().strip()) != review.worklist.items[item_id].note:
            with self._session.saving():
                review.annotate(item_id, note, self._note_continues)
                self._note_continues = True

    def finish_note(self) -> None:
        if self.note.isModified():
            self._save_note()
        self._note_continues = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.note_finished.emit()
        else:
            super().keyPressEvent(event)

    # Following the session

    def _show_case(self) -> None:
        self.finish_note()
        review, item = self._session.review, self._session.item
        self._noted = (review, item.id) if review and item else None
        self.note.setText(item.note if item else "")
        self.note.setCursorPosition(0)
        if self.note.hasFocus():
            self.note_finished.emit()
        self._follow()

    def _follow(self) -> None:
        review, item = self._session.review, self._session.item
        result = item.result if item else None
        present = item and result and not (item.missing and item.image_hash)
        gradable = result and result.status in (Status.OK, Status.UNGRADABLE)
        pairable = result and result.kind in (Kind.FUNDUS, Kind.OCT)
        self._commands.enable(
            agree=present and gradable,
            correct=present and result and (result.probabilities or result.withheld),
            ungradable=present,
            note=item,
            identify=item,
            rescore_case=item,
            pair=item and (item.case.paired_path or pairable),
            undo=review and review.can_undo,
        )
        if item:
            self.state.setText(item.decision.in_words if item.decision else "Not reviewed")
            set_tone(self.state, "accent" if item.decision else "")
            self.signature.say(_signature(item))


def _signature(item: Item) -> str:
    if decision := item.decision:
        assert item.result
        same = decision.model_id == item.result.model_id
        return wording.signed(decision) + ("" if same else ", on another model’s answer")
    if item.decisions:
        earlier = item.decisions[-1]
        return (
            "The image has changed since this decision, which is kept but no longer applies. "
            f"{earlier.in_words} ({wording.signed(earlier)})."
        )
    return ""
