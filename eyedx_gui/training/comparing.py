"""The new model beside another, on held-out cases that neither was trained on."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.jobs import Job
from engine.models.library import Library
from engine.models.model import SUFFIX, Model
from engine.training.dataset import Dataset
from engine.training.process import in_process
from eyedx_gui import dialogs
from eyedx_gui.faults import describe
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Chooser, Slot, table
from eyedx_gui.widgets import STRETCH, Banner, Button, Card, Label, ProgressStrip, column, row

if TYPE_CHECKING:
    from engine.training.evaluation import Comparison


class CompareCard(Card):
    def __init__(self, draft: Draft, library: Library) -> None:
        self.others = Chooser("The other model")
        self.others.setMinimumWidth(260)
        self.compare_button = Button("Compare", self._compare)
        self.verdict, self._figures, strip = Banner(), Slot(), column()
        meaning = "On the same held-out cases, less any that the other model was trained on."
        super().__init__(
            Label("Compare with another model", "heading"),
            Label(meaning, "muted", wrap=True),
            row(self.others, self.compare_button, STRETCH),
            strip,
            self.verdict,
            self._figures,
        )
        self._draft, self._library = draft, library
        self._lister, self._runner = JobRunner(self), JobRunner(self)
        strip.addWidget(ProgressStrip(self._runner))
        self._lister.finished.connect(self._offer)
        self._runner.finished.connect(self._show)
        for runner in (self._lister, self._runner):
            runner.failed.connect(self.verdict.alert)

    def clear(self) -> None:
        self._runner.cancel()
        self.verdict.say("")
        self._figures.put()

    def list_models(self) -> None:
        self._lister.start(self._library.models)

    def _offer(self, models: list[Model]) -> None:
        self.others.clear()
        own = self._draft.outcome.model if self._draft.outcome else None
        for model in models:
            if own and model.id != own.id and model.kind is own.kind:
                self.others.addItem(model.name, model.name)
        self.others.addItem("A model file…", "")

    def _compare(self) -> None:
        draft = self._draft
        other = self.others.currentData() or dialogs.choose_file(
            self, "Choose a model to compare with", f"EyeDx models (*{SUFFIX})"
        )
        if other and draft.outcome and draft.run:
            self.clear()
            self._runner.start(
                partial(self._work, draft.outcome.model, other, draft.run.dataset, draft.device())
            )

    def _work(self, own: Model, other: str | Path, data: Dataset, device: str) -> Job["Comparison"]:
        from engine.training.evaluation import compare

        work = partial(compare, own, self._library.get(other), data, "test", device)
        return in_process(work, describe)

    def _show(self, comparison: "Comparison") -> None:
        from engine.training.evaluation.report import in_words

        sides = comparison.first, comparison.second
        first, second = ({h.measure: h.estimate for h in side.headlines()} for side in sides)
        rows = [[name, in_words(first[name]), in_words(second.get(name))] for name in first]
        said = (*comparison.first.warnings[:1], *comparison.first.notes)
        self.verdict.say(comparison.verdict)
        self._figures.put(
            table(["", "The new model", comparison.second.model], rows),
            *(Label(text, "muted", wrap=True) for text in said),
        )
