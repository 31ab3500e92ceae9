"""What a method will cost on this computer: a download, time and memory."""

from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Plan:
    settings: Settings
    dataset: Dataset  # split
    missing: tuple[Backbone, ...]  # to be downloaded first


class TrialCard(Card):
    changed = Signal()

    def __init__(self, draft: Draft) -> None:
        self.figures, self._basis = Label(role="heading"), Label(role="muted", wrap=True)
        self.estimate_button = Button("Estimate", self.try_out)
        self.download_button = Button("Download", self._download, "primary")
        self.download, self.notice = Banner(self.download_button), Banner()
        top = row(column(self.figures, self._basis, spacing=2), self.estimate_button)
        strips = column()
        top.setStretch(0, 1)
        super().__init__(top, self.download, self.notice, strips)
        self._draft = draft
        self.plan: Plan | None = None
        self.estimate: Estimate | None = None
        self._wanted = False  # a trial, as soon as the plan is ready
        self._planner, self._fetcher, self._trial = self._runners = [
            JobRunner(self) for _ in range(3)
        ]
        for runner in (self._fetcher, self._trial):
            strips.addWidget(ProgressStrip(runner))
        self._planner.finished.connect(self._show_plan)
        self._fetcher.finished.connect(self._show_plan)
        self._trial.finished.connect(self._show_estimate)
        for runner in self._runners:
            runner.failed.connect(self.notice.alert)
            runner.failed.connect(self.changed)
            runner.busy_changed.connect(self._offer)
        self.refuse("")

    @property
    def ready(self) -> bool:
        return self.plan is not None and not self.plan.missing

    def consider(self, settings: Settings) -> None:
        assert self._draft.dataset and self._draft.audit
        self.refuse("")
        self._planner.start(partial(_plan, settings, self._draft.dataset, self._draft.audit))

    def refuse(self, problem: str) -> None:
        self.stop()
        self.estimate = None
        self.figures.setText("Time and memory")
        self._basis.setText("A short trial on this computer will tell. You need not wait for it.")
        self.notice.alert(problem)
        self._show_plan(None)

    def try_out(self) -> None:
        self._wanted = not self.ready
        if self.plan and self.ready:
            self.notice.say("")
            self._trial.start(partial(_trial, self.plan, self._draft.device()))

    def stop(self) -> None:
        self._wanted = False
        for runner in self._runners:
            runner.cancel()

    def _download(self) -> None:
        assert self.plan
        self.notice.say("")
        self._fetcher.start(partial(_fetch, self.plan))

    def _offer(self) -> None:
        self.estimate_button.setEnabled(self.ready and not self._trial.busy)
        self.download_button.setEnabled(not self._fetcher.busy)

    def _show_plan(self, plan: Plan | None) -> None:
        self.plan, missing = plan, plan.missing if plan else ()
        listed = ", ".join(f"{b.name} ({b.megabytes:,} MB, {b.licence})" for b in missing)
        self.download.say(DOWNLOAD.format(listed) if missing else "", "caution")
        if self._wanted:
            self.try_out()
        self._offer()
        self.changed.emit()

    def _show_estimate(self, estimate: "Estimate") -> None:
        self.estimate = estimate
        may_end_early = self.plan and self.plan.settings.patience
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
        self.notice.say(" ".join(warnings), "caution")
        self.changed.emit()


def _plan(settings: Settings, dataset: Dataset, audit: Audit) -> Plan:
    missing = tuple(each for each in backbones_needed(settings) if not is_available(each))
    return Plan(settings, split_for(settings, dataset, audit), missing)


def _fetch(plan: Plan) -> Job[Plan]:
    for backbone in plan.missing:
        yield from fetch(backbone)
    return replace(plan, missing=())


def _trial(plan: Plan, device: str) -> Job["Estimate"]:
    from engine.training.estimate import estimate

    return in_process(partial(estimate, plan.dataset, plan.settings, device), describe)
