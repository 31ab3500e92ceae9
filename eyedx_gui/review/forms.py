"""Small dialogs about one case. Each works from the keyboard alone."""

from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QRadioButton,
    QWidget,
)

from engine.imaging.cases import Kind
from engine.models.vocabulary import plain
from engine.records.entries import Verdict
from engine.records.items import Item, searchable
from engine.scoring.results import NO_FINDING
from eyedx_gui.dialogs import Form
from eyedx_gui.review import wording
from eyedx_gui.review.session import Session
from eyedx_gui.widgets import Button, Label, column, named, plain_caption, row

MOST_CANDIDATES = 200


class CorrectionForm(Form):
    def __init__(self, parent: QWidget, session: Session, item: Item) -> None:
        super().__init__(parent, "Correct the result", "Save")
        assert item.result
        self._session, self._item, self._result = session, item, item.result
        self._several = bool(item.result.thresholds)
        self.setMinimumWidth(320)
        held = item.decision.labels if item.decision else item.result.prediction
        self.boxes: dict[str, QAbstractButton] = {}
        lines = column(spacing=10)
        for number, label in enumerate(item.result.probabilities or item.result.withheld, 1):
            box = (QCheckBox if self._several else QRadioButton)(plain_caption(plain(label)), self)
            box.setChecked(label in held)
            box.toggled.connect(self._check)
            key = Label(str(number) if number < 10 else "", "muted")
            key.setFixedWidth(12)
            if key.text():
                QShortcut(QKeySequence(key.text()), self).activated.connect(box.click)
            self.boxes[label] = box
            lines.addLayout(row(key, box))
        hint = "Press a number to choose, then Enter."
        if self._several:
            hint = "Press a number to tick or clear, then Enter. None ticked means no finding."
        buttons = []
        if self._several:
            buttons.append(Button("Clear all (0)", self._clear, "quiet"))
            buttons[0].setShortcut(QKeySequence("0"))
        self.fill(wording.who(item.case), Label(hint, "muted", wrap=True), lines, extra=buttons)
        self._check()

    def _labels(self) -> list[str]:
        return [label for label, box in self.boxes.items() if box.isChecked()]

    def _clear(self) -> None:
        for box in self.boxes.values():
            box.setChecked(False)

    def _check(self) -> None:
        self.confirm.setEnabled(self._several or bool(self._labels()))

    def submit(self) -> None:
        labels = self._labels() or [NO_FINDING]
        same = set(labels) == set(self._result.prediction)
        self._session.decide(self._item, Verdict.AGREED if same else Verdict.CORRECTED, labels)


class IdentityForm(Form):
    def __init__(self, parent: QWidget, session: Session, item: Item) -> None:
        super().__init__(parent, "Patient and eye", "Save")
        self._session, self._item = session, item
        self.patient = QLineEdit(item.case.patient, maxLength=100)
        self.patient.selectAll()
        self.eye = QComboBox()
        for caption, eye in (("Not known", ""), ("Right (OD)", "right"), ("Left (OS)", "left")):
            self.eye.addItem(caption, eye)
        self.eye.setCurrentIndex(self.eye.findData(item.case.eye))
        fields = QFormLayout()
        fields.addRow("&Patient", self.patient)
        fields.addRow("&Eye", self.eye)
        self.fill(wording.file_names(item.case), fields)

    def submit(self) -> None:
        self._session.identify(self._item, self.patient.text().strip(), self.eye.currentData())


class PairingForm(Form):
    """Offers images of the other kind that could be of the same eye, the same patient's first."""

    def __init__(self, parent: QWidget, session: Session, item: Item) -> None:
        assert item.result
        self._is_photo = item.result.kind is Kind.FUNDUS
        super().__init__(
            parent, "Pair with a scan" if self._is_photo else "Pair with a photo", "Pair"
        )
        self._session, self._item = session, item
        kind, eyes = Kind.OCT if self._is_photo else Kind.FUNDUS, {"", item.case.eye}
        self._possible = [
            other
            for other in session.open_review.worklist.all()
            if other.result and other.result.kind is kind and not other.case.paired_path
            if other.case.eye in eyes or not item.case.eye
        ]
        self._possible.sort(key=lambda other: other.case.patient != item.case.patient)
        self._listed: list[Item] = []
        self.search = named(QLineEdit(placeholderText="Search"), "Search")
        self.candidates = named(QListWidget(), "Images to pair with")
        self.candidates.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.remark = Label(role="muted", wrap=True)
        self.fill(wording.who(item.case), self.search, self.candidates, self.remark)
        self.search.textChanged.connect(self._list)
        self.candidates.currentRowChanged.connect(self._check)
        self._list()

    def _list(self) -> None:
        word = searchable(self.search.text().strip())
        matching = (other for other in self._possible if word in other.text)
        self.candidates.clear()
        self._listed = list(islice(matching, MOST_CANDIDATES))
        for case in (other.case for other in self._listed):
            name = case.path.name if case.patient else ""
            self.candidates.addItem(wording.joined(wording.who(case), name))
        if len(self._listed) == 1:
            self.candidates.setCurrentRow(0)
        self._check()

    def _check(self) -> None:
        chosen = self.candidates.currentRow()
        patients = {
            self._item.case.patient,
            self._listed[chosen].case.patient if chosen >= 0 else "",
        }
        differ = len(patients - {""}) > 1
        self.confirm.setEnabled(chosen >= 0 and not differ)
        self.remark.setText(
            "These are of different patients. If that is a mistake, edit the patient first."
            if differ
            else "Scored, unpaired images are listed, unless they are of the other eye."
        )

    def submit(self) -> None:
        other = self._listed[self.candidates.currentRow()]
        self._session.pair(*((self._item, other) if self._is_photo else (other, self._item)))
