"""What a method will cost on this computer: a download, time and memory."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from engine.imaging.cases import Kind
from engine.jobs import Job
from engine.models.settings import Settings
from engine.networks.backbones import Backbone
from engine.networks.weights import fetch, is_available
from engine.scoring.routing import DESCRIPTIONS
from engine.training.advice import backbones_needed
from engine.training.audit import Audit
from engine.training.dataset import Dataset
from engine.training.process import in_process
from engine.training.runs import split_for
from eyedx_gui.faults import describe
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.draft import Draft
from eyedx_gui.widgets import Banner, Button, Card, Label, ProgressStrip, column, duration, row

if TYPE_CHECKING:
    from engine.training.estimate import Estimate

DOWNLOAD = (
    "This method needs a backbone that is not on this computer: {}. "
    "It is downloaded once from huggingface.co, and nothing of yours is sent."
)
EXPECTED = {
    "fundus": {Kind.FUNDUS},
    "pairs": {Kind.FUNDUS},
    "canine": {Kind.EXTERNAL_EYE, Kind.OTHER},
    "other": set(Kind),
}


class TrialCard(Card):
    changed = Signal()

    def __init__(self, draft: Draft) -> None:
        self.figures, self._basis = Label(role="heading"), Label(role="muted", wrap=True)
        self.estimate_button = Button("Estimate", self.try_out)
        self.download_button = Button("Download", self._download, "primary")
        self.download, self.notice = Banner(self.download_button), Banner()
        top = row(column(self.figures, self._basis, spacing=2), self.estimate_button)
        top.setStretch(0, 1)
        super().__init__(top, self.download, self.notice)
        self._draft = draft
        self._settings: Settings | None = None
        self._missing: Sequence[Backbone] | None = None  # None until that is known
        self._wanted = False  # a trial, as soon as the backbones are here
        self.estimate: Estimate | None = None
        self._finder, self._trial = JobRunner(self), JobRunner(self)
        self._strip = ProgressStrip(self._finder)
        self._strip.hide()
        for strip in (self._strip, ProgressStrip(self._trial)):
            self.layout().addWidget(strip)  # type: ignore[union-attr]
        self._finder.finished.connect(self._show_missing)
        self._finder.cancelled.connect(self._look)
        self._trial.finished.connect(self._show_estimate)
        for runner in (self._finder, self._trial):
            runner.failed.connect(self.notice.alert)
            runner.busy_changed.connect(self._offer)

    @property
    def ready(self) -> bool:
        """The settings are sound, and nothing needs downloading."""
        return self._settings is not None and self._missing == []

    def consider(self, settings: Settings | None, problem: str = "") -> None:
        self.stop()
        self._settings, self._missing, self.estimate = settings, None, None
        self.figures.setText("Time and memory")
        self._basis.setText("A short trial on this computer will tell. You need not wait for it.")
        self.notice.alert(problem)
        self._look()

    def try_out(self) -> None:
        draft, self._wanted = self._draft, not self.ready
        if self.ready and self._settings and draft.dataset and draft.audit:
            self.notice.say("")
            work = partial(_trial, draft.dataset, draft.audit, self._settings, draft.device())
            self._trial.start(work)

    def stop(self) -> None:
        self._wanted = False
        self._trial.cancel()

    def _look(self) -> None:
        self._finder.start(partial(_missing, self._settings))
        self._strip.hide()
        self.changed.emit()

    def _download(self) -> None:
        self.notice.say("")
        self._finder.start(partial(_fetch, self._missing or ()))

    def _offer(self) -> None:
        self.estimate_button.setEnabled(self.ready and not self._trial.busy)
        self.download_button.setEnabled(not self._finder.busy)

    def _show_missing(self, missing: list[Backbone]) -> None:
        self._missing = missing
        listed = ", ".join(f"{b.name} ({b.megabytes:,} MB, {b.licence})" for b in missing)
        self.download.say(DOWNLOAD.format(listed) if missing else "", "caution")
        if self._wanted:
            self.try_out()
        self._offer()
        self.changed.emit()

    def _show_estimate(self, estimate: "Estimate") -> None:
        self.estimate = estimate
        may_end_early = bool(self._settings and self._settings.patience)
        time = f"{'Up to' if may_end_early else 'About'} {duration(estimate.seconds)}"
        self.figures.setText(f"{time}, and {estimate.memory / 1e9:.1f} GB of memory")
        self._basis.setText("From a short trial on your images, with the computer as busy as now.")
        warnings = []
        if estimate.memory > estimate.room:
            warnings.append(
                f"Only {estimate.room / 1e9:.1f} GB is free. Lower batch_size or size under "
                "Advanced, or choose another method."
            )
        if estimate.kind not in EXPECTED[self._draft.task]:
            warnings.append(
                f"A typical image here looks like {DESCRIPTIONS[estimate.kind]}. "
                "Is the right task chosen on the Data page?"
            )
        self.notice.say("\n".join(warnings), "caution")


def _missing(settings: Settings | None) -> list[Backbone]:
    return (
        [each for each in backbones_needed(settings) if not is_available(each)] if settings else []
    )


def _fetch(backbones: Sequence[Backbone]) -> Job[list[Backbone]]:
    for backbone in backbones:
        yield from fetch(backbone)
    return []


def _trial(dataset: Dataset, audit: Audit, settings: Settings, device: str) -> Job["Estimate"]:
    from engine.training.estimate import estimate

    parts = split_for(settings, dataset, audit)
    return in_process(partial(estimate, parts, settings, device), describe)
