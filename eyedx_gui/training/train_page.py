"""Step 4: the run, which goes on in another process."""

import math
from collections.abc import Generator
from functools import partial

from PySide6.QtCore import Signal

from engine.jobs import Progress
from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.text import counted
from engine.training.dataset import SPLITS, Dataset
from engine.training.process import in_process
from engine.training.runs import MEASURING, Outcome, SavedRun
from eyedx_gui import dialogs
from eyedx_gui.faults import describe
from eyedx_gui.jobs import JobRunner
from eyedx_gui.training.curves import Curves
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Page, even_grid
from eyedx_gui.widgets import STRETCH, Banner, Button, Card, Label, ProgressStrip, holder, row

GRACE = 45  # seconds for a run to end its step and save its place


class RunStrip(ProgressStrip):
    """Validation counts towards the time left, rather than starting a count of its own."""

    def show_progress(self, progress: Progress) -> None:
        if progress.stage != "Validating":
            super().show_progress(progress)


class TrainPage(Page):
    trained = Signal()

    step = "Train"

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft, "Train", "")
        self.runner = JobRunner(self)
        self._stopping = self._finishing = self._keep_best = False
        self._has_news = False  # of a run, or of why one could not begin
        self._epoch = 0.0
        self.standing, self._advice = Label(role="heading"), Label(role="muted", wrap=True)
        self.pause_button = Button("Pause", self._stop)
        self.resume_button = Button("Resume", self._resume, "primary")
        self.keep_button = Button("Stop and keep the best", self._keep)
        self.discard_button = Button("Discard…", self._ask_to_discard)
        buttons = self.resume_button, self.pause_button, self.keep_button, self.discard_button
        self.notice = Banner()
        self.loss = Curves("Loss", {"loss": "Training", "val_loss": "Validation"})
        self.scores = Curves("Scores", {"val_auroc": "AUROC", "val_accuracy": "Accuracy"}, True)
        charts = [
            Card(Label(title, "heading"), Label(meaning, "muted", wrap=True), curves, spacing=4)
            for title, meaning, curves in (
                ("Loss", "Lower is better. The lowest on validation is kept.", self.loss),
                ("On the validation images", "Higher is better.", self.scores),
            )
        ]
        self._charts = holder(even_grid(charts, 2, spacing=14))
        strip = RunStrip(self.runner, cancellable=False)
        status = Card(row(self.standing, STRETCH, *buttons), strip, self._advice, spacing=10)
        self.fill(status, self.notice, self._charts)

        self.runner.yielded.connect(self.show_run)
        self.runner.progressed.connect(self._show_progress)
        self.runner.finished.connect(self._finish)
        self.runner.failed.connect(self.notice.alert)
        self.runner.cancelled.connect(self._stopped)
        self.runner.busy_changed.connect(self._show_standing)

    @property
    def reachable(self) -> bool:
        return self._has_news

    @property
    def ready(self) -> bool:
        return self.draft.outcome is not None

    def enter(self) -> None:
        self._show_standing()

    def start(self, settings: Settings, dataset: Dataset) -> None:
        """A new run on data that is split, in place of any other."""
        draft = self.draft
        task, source, earlier, device = draft.task, draft.source, draft.run, draft.device()
        assert source
        draft.run = draft.outcome = None
        self._has_news = True
        self.subtitle.clear()
        self._charts.hide()
        self._clear_curves()

        def work() -> Generator[Progress | SavedRun, None, Outcome]:
            if earlier:
                earlier.discard()
            run = SavedRun.begin(task, source, settings, dataset)
            yield run
            return (yield from in_process(partial(run.complete, device), describe, GRACE))

        self._reset()
        self.runner.start(work)

    def show_run(self, run: SavedRun) -> None:
        self.draft.run, self.draft.installed, self._has_news = run, False, True
        learn, validate, test = (len(run.dataset.part(name).all_samples) for name in SPLITS)
        unit = "pair" if run.dataset.paired else "image"
        self.subtitle.setText(
            f"{RECIPES[run.settings.recipe].title}, on {run.source.path.name}: "
            f"{counted(learn, unit)} to learn from, {validate:,} to validate on, and {test:,} "
            "held out for the test."
        )
        self._charts.setVisible(self.runner.busy and run.settings.head != "logistic")
        self._clear_curves()
        self._show_standing()

    def _resume(self, stop_early: bool = False) -> None:
        assert self.draft.run
        work = partial(self.draft.run.complete, self.draft.device(), stop_early)
        self._reset()
        self._finishing = stop_early
        self.runner.start(lambda: in_process(work, describe, GRACE))

    def _reset(self) -> None:
        self._stopping = self._finishing = self._keep_best = False
        self.notice.say("")

    def _stop(self) -> None:
        self._stopping = True
        self.runner.cancel()
        self._show_standing()

    def _keep(self) -> None:
        if self.runner.busy:
            self._keep_best = True
            self._stop()
        else:
            self._resume(stop_early=True)

    def _stopped(self) -> None:
        if self._keep_best:
            self._resume(stop_early=True)

    def _ask_to_discard(self) -> None:
        dialogs.confirm(self, "Discard this run and all it has learned?", "Discard", self._discard)

    def _discard(self) -> None:
        if self.draft.run:
            self.draft.run.discard()
        self.draft.run, self._has_news = None, False
        self.changed.emit()

    def _finish(self, outcome: Outcome) -> None:
        self.draft.outcome = outcome
        self._show_standing()
        self.trained.emit()

    def _clear_curves(self) -> None:
        self._epoch = 0
        for curves in (self.loss, self.scores):
            curves.clear(self.draft.run.settings.epochs if self.draft.run else 1)

    def _show_progress(self, progress: Progress) -> None:
        if progress.stage == MEASURING:
            self._finishing = True
        elif progress.figures and self.draft.run:
            reached = self.draft.run.settings.epochs * progress.done / progress.total
            epoch = progress.figures.get("epoch", reached)
            if epoch < self._epoch - 1e-6:  # the epochs are being replayed, or a stack moves on
                self._clear_curves()
            self._epoch = epoch
            self._charts.show()
            for curves in (self.loss, self.scores):
                curves.add(epoch, progress.figures)
        else:
            return
        self._show_standing()

    def _show_standing(self) -> None:
        run, busy = self.draft.run, self.runner.busy
        waiting = bool(run and not busy and not self.draft.outcome)
        made = bool(run and run.model_file.exists())
        working = busy and not self._stopping
        learned = self._epoch > 0 if busy else waiting and bool(run and run.has_checkpoint)
        learned &= not (run and run.settings.head == "stack")  # it needs all of its backbones
        self.pause_button.setVisible(working and run is not None)
        self.keep_button.setVisible(learned and (waiting or (working and not self._finishing)))
        self.resume_button.setVisible(waiting)
        self.resume_button.setText("Show its results" if made else "Resume")
        self.discard_button.setVisible(waiting)
        standing, advice = self._words(made)
        self.standing.setText(standing)
        self._advice.say(advice)
        self.changed.emit()

    def _words(self, made: bool) -> tuple[str, str]:
        run, meanwhile = self.draft.run, "You can go on working in Review meanwhile."
        if self.runner.busy:
            if self._stopping:
                return "Saving its place…", ""
            if self._finishing:
                return "Finishing and measuring the model", meanwhile
            if run and self._epoch:
                return f"Epoch {math.ceil(self._epoch)} of {run.settings.epochs}", meanwhile
            return "Training", meanwhile
        if self.draft.outcome:
            return "Trained", ""
        if made:
            return "Trained, but not installed yet", ""
        if not run:
            return "Not started", ""
        return "Not finished", "It can be resumed at any time, even after EyeDx has been closed."
