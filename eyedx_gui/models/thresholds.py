"""The probability from which each of a model's findings is reported."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout

from engine.models.model import Model
from engine.models.vocabulary import plain
from eyedx_gui.widgets import STRETCH, Button, Card, Label, row

ADVICE = (
    "A finding is reported from this probability up. A lower threshold misses fewer eyes and "
    "raises more false alarms. The measured figures hold for the model's own thresholds."
)


class PercentBox(QDoubleSpinBox):
    def __init__(self, name: str, share: float) -> None:
        super().__init__(decimals=1, minimum=0.1, maximum=99.9, suffix=" %")
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setValue(100 * share)
        self._saved = self.value()

    @property
    def edited(self) -> bool:
        return self.value() != self._saved

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling down the page must not change a threshold on the way


class ThresholdEditor(Card):
    chosen = Signal(object)  # the edited thresholds by label, or None for the model's own

    def __init__(self, model: Model, own: Model) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(6)
        self.boxes: dict[str, PercentBox] = {}
        for line, (label, threshold) in enumerate(model.thresholds.items()):
            self.boxes[label] = PercentBox(f"Threshold for {plain(label)}", threshold)
            grid.addWidget(Label(plain(label)), line, 0)
            grid.addWidget(self.boxes[label], line, 1)
            if threshold != own.thresholds[label]:
                grid.addWidget(Label(f"Changed from {own.thresholds[label]:.1%}", "muted"), line, 2)
        grid.setColumnStretch(2, 1)
        self.save_button = Button("Save thresholds", self._save, "primary")
        self.restore_button = Button("Restore the model’s own", lambda: self.chosen.emit(None))
        super().__init__(
            Label("Thresholds", "heading"),
            Label(ADVICE, "muted", wrap=True),
            grid,
            row(self.save_button, self.restore_button, STRETCH),
            spacing=10,
        )
        self.restore_button.setEnabled(model.thresholds != own.thresholds)
        self._offer_saving()
        for box in self.boxes.values():
            box.valueChanged.connect(self._offer_saving)

    def _offer_saving(self) -> None:
        self.save_button.setEnabled(any(box.edited for box in self.boxes.values()))

    def _save(self) -> None:
        """Only those that were edited, so that showing the others rounded does not move them."""
        edited = {label: box for label, box in self.boxes.items() if box.edited}
        self.chosen.emit({label: round(box.value() / 100, 3) for label, box in edited.items()})
