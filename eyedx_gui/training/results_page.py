"""Step 5: how the model does on images that it has never seen."""

from typing import TYPE_CHECKING

from engine.models.library import Library
from engine.models.vocabulary import plain
from engine.text import counted
from engine.training.runs import Outcome
from eyedx_gui.training.cases import CasesDialog
from eyedx_gui.training.comparing import CompareCard
from eyedx_gui.training.confusion import Matrix
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Page, Slot, even_grid, table
from eyedx_gui.training.plots import Plots
from eyedx_gui.widgets import STRETCH, Banner, Card, Label, column

if TYPE_CHECKING:
    from engine.training.evaluation import Evaluation
    from engine.training.evaluation.report import Headline

MATRIX = "Rows are the truth, and columns the model’s call. Press a number to see those cases."


class ResultsPage(Page):
    step = "Results"

    def __init__(self, draft: Draft, library: Library) -> None:
        super().__init__(draft, "Results", "")
        self._shown: Evaluation | None = None
        self.warning, self._figures = Banner(), Slot()
        self.cases = CasesDialog(self, draft)
        self.matrices: list[Matrix] = []
        self.plots, self.comparison = Plots(), CompareCard(draft, library)
        self.fill(self.warning, self._figures, self.plots, self.comparison)

    @property
    def reachable(self) -> bool:
        return self.draft.outcome is not None

    def enter(self) -> None:
        outcome = self.draft.outcome
        if outcome and outcome.evaluation is not self._shown:
            self._show(outcome)
        self.comparison.list_models()

    def _show(self, outcome: Outcome) -> None:
        self._shown = evaluation = outcome.evaluation
        self.subtitle.setText(
            f"On {counted(len(evaluation.samples), 'held-out case')} that played no part in "
            "training. Each range is a 95% interval: the true figure very probably lies in it."
        )
        self.warning.say("\n".join(f"•  {each}" for each in outcome.cautions), "caution")
        headlines = [_headline(each) for each in evaluation.headlines()]
        self.matrices = [Matrix(each, self.cases.show_cases) for each in evaluation.confusions]
        confusion = Card(
            Label("What it got right and wrong", "heading"),
            Label(MATRIX, "muted", wrap=True),
            even_grid(self.matrices, min(3, len(self.matrices)), spacing=24),
            spacing=4,
        )
        self._figures.put(even_grid(headlines, len(headlines)), confusion, _per_label(evaluation))
        self.plots.draw(evaluation)
        self.comparison.clear()
        self.scroller.verticalScrollBar().setValue(0)


def _headline(headline: "Headline") -> Card:
    estimate = headline.estimate
    return Card(
        Label(headline.measure, "section"),
        Label(f"{estimate.value:.0%}", "title"),
        Label(f"{estimate.low:.0%} to {estimate.high:.0%}"),
        Label(headline.meaning, "caption", wrap=True),
        STRETCH,
        spacing=3,
        margin=14,
    )


def _per_label(evaluation: "Evaluation") -> Card:
    from engine.training.evaluation.report import LABEL_MEASURES, in_words

    rows = [
        [plain(label), f"{of.present:,}", *(in_words(getattr(of, name)) for name in LABEL_MEASURES)]
        for label, of in evaluation.metrics.per_label.items()
    ]
    headers = ["", "Cases", *(title for title, _ in LABEL_MEASURES.values())]
    meanings = (Label(": ".join(each), "caption", wrap=True) for each in LABEL_MEASURES.values())
    heading = Label("Label by label", "heading")
    return Card(heading, table(headers, rows), column(*meanings, spacing=2), spacing=12)
