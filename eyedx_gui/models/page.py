"""One model's card, with all that can be done to the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.models import description
from engine.models.library import Library
from engine.models.model import Model
from engine.models.vocabulary import plain
from eyedx_gui.models.thresholds import ThresholdEditor
from eyedx_gui.widgets import STRETCH, Button, Card, Label, column, row


@dataclass(frozen=True)
class Listing:
    model: Model
    own: Model  # as in its file, whatever thresholds the user has set
    default: bool

    @property
    def standing(self) -> str:
        return f"{'Default for' if self.default else 'For'} {description.takes(self.model)}"


def listings(library: Library) -> list[Listing]:
    """In an order that choosing a default does not change."""
    models = sorted(library.models(), key=lambda model: (not model.builtin, model.name.casefold()))
    return [Listing(each, Model.load(each.file), library.is_default(each.name)) for each in models]


class ModelPage(QWidget):
    def __init__(self, listing: Listing) -> None:
        super().__init__()
        model = listing.model
        self.default_button = Button("Set as default")
        self.default_button.setEnabled(not listing.default)
        self.export_button = Button("Export…")
        self.remove_button = Button("Remove…")
        self.remove_button.setEnabled(not model.builtin)
        self.editor = ThresholdEditor(model, listing.own) if model.thresholds else None

        origin = "Built in" if model.builtin else "Installed"
        heading = column(
            Label(model.name, "title", wrap=True),
            Label(f"{origin} · {listing.standing}", "muted"),
            spacing=2,
        )
        top = row(heading, self.default_button, self.export_button, self.remove_button)
        top.setStretch(0, 1)
        labels = (
            "Findings" if model.multi_label else "Classes",
            ", ".join(map(plain, model.labels)),
        )
        facts = [
            [Label(name, "muted"), _prose(text)]
            for name, text in (labels, *description.facts(model).items())
        ]
        passages = [
            column(Label(title, "strong"), _prose(text), spacing=2)
            for title, text in description.passages(model).items()
        ]
        details = Card(Label("Details", "heading"), _grid(facts, 1))
        cards = (Card(*passages, spacing=12), _figures(model), self.editor, details)
        self.setLayout(column(top, *filter(None, cards), STRETCH, spacing=12, margin=20))


def _figures(model: Model) -> Card:
    heading, rows = Label("Measured", "heading"), description.figure_rows(model)
    if not rows:
        advice = "This card holds no figures. Measure the model on your own images before use."
        return Card(heading, Label(advice, "muted", wrap=True))
    cells = [[Label(text, "section") for text in rows[0]]]
    cells += [[_prose(measure), _prose(data), Label(value)] for measure, data, value in rows[1:]]
    return Card(heading, _grid(cells, 0, 1))


def _prose(text: str) -> Label:
    label = Label(text, wrap=True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return label


def _grid(rows: Sequence[Sequence[Label]], *growing: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(24)
    grid.setVerticalSpacing(6)
    for line, cells in enumerate(rows):
        for place, cell in enumerate(cells):
            cell.setAlignment(Qt.AlignmentFlag.AlignTop)
            grid.addWidget(cell, line, place)
    for place in growing:
        grid.setColumnStretch(place, 1)
    return grid
