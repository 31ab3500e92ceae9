"""Saying which column of a table holds what."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QListWidget, QListWidgetItem, QWidget

from engine.training.layouts import Columns, Sheet
from engine.training.layouts.columns import is_yes_or_no
from eyedx_gui.dialogs import Form
from eyedx_gui.training.parts import Chooser
from eyedx_gui.widgets import named

ROLES = {
    "path": "Image",
    "scan": "Its OCT scan",
    "patient": "Patient",
    "eye": "Eye",
    "split": "Train, val or test",
    "label": "Class",
}


class ColumnsForm(Form):
    def __init__(
        self, parent: QWidget, sheet: Sheet, columns: Columns, then: Callable[[Columns], None]
    ) -> None:
        super().__init__(parent, "Columns", "Use these columns")
        self._then = then
        self.choosers = {role: Chooser(title) for role, title in ROLES.items()}
        form = QFormLayout(horizontalSpacing=16)
        for role, chooser in self.choosers.items():
            chooser.addItem("None", "")
            for header in sheet.headers:
                chooser.addItem(header, header)
            chooser.setCurrentIndex(chooser.findData(getattr(columns, role)))
            form.addRow(ROLES[role], chooser)
        self.findings = named(QListWidget(), "Findings")
        for header in (header for header in sheet.headers if is_yes_or_no(sheet, header)):
            chosen = header in (columns.findings or ())
            item = QListWidgetItem(header, self.findings)
            item.setCheckState(Qt.CheckState.Checked if chosen else Qt.CheckState.Unchecked)
        form.addRow("Or 0/1 findings", self.findings)
        self.fill(sheet.path.name, form)
        form.setRowVisible(self.findings, self.findings.count() > 0)
        self.choosers["label"].currentIndexChanged.connect(self._allow_findings)
        self._allow_findings()

    def _allow_findings(self) -> None:
        self.findings.setEnabled(not self.choosers["label"].currentData())

    def submit(self) -> None:
        columns = Columns(**{role: each.currentData() for role, each in self.choosers.items()})
        items = map(self.findings.item, range(0 if columns.label else self.findings.count()))
        ticked = (item.text() for item in items if item.checkState() == Qt.CheckState.Checked)
        self._then(replace(columns, findings=tuple(ticked)))
