"""The six steps, and the way between them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.models.library import Library
from engine.records.entries import Entry
from engine.training.runs import SavedRun
from eyedx_gui import dialogs
from eyedx_gui.jobs import JobRunner, shut_down_runners
from eyedx_gui.training.check_page import CheckPage
from eyedx_gui.training.data_page import DataPage
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.method_page import MethodPage
from eyedx_gui.training.parts import Page, centred
from eyedx_gui.training.results_page import ResultsPage
from eyedx_gui.training.train_page import TrainPage
from eyedx_gui.training.use_page import UsePage
from eyedx_gui.widgets import STRETCH, Button, ElidedLabel, column, holder, row, set_tone

REPLACE = "The last run is not installed. Discard it, and train anew?"


class TrainingWizard(QWidget):
    model_installed = Signal(str)

    def __init__(
        self,
        library: Library,
        reviewed_entries: Callable[[], list[Entry]],
        device: Callable[[], str] = lambda: "auto",
    ) -> None:
        super().__init__()
        self.draft = draft = Draft(device)
        self.data = DataPage(draft, reviewed_entries)
        self.check = CheckPage(draft)
        self.method = MethodPage(draft)
        self.train = TrainPage(draft)
        self.results = ResultsPage(draft, library)
        self.use = UsePage(draft, library)
        self._pages = self.data, self.check, self.method, self.train, self.results, self.use
        self.page: Page = self.data
        self._stack = QStackedWidget()
        self.steps: dict[Page, Button] = {}
        for number, page in enumerate(self._pages, 1):
            self._stack.addWidget(page)
            self.steps[page] = Button(f"{number}   {page.step}", partial(self._show, page), "step")
            self.steps[page].setCheckable(True)
            page.changed.connect(self._offer_ways)
        self._obstacle = ElidedLabel()
        set_tone(self._obstacle, "alert")
        self.back_button = Button("Back", self._go_back)
        self.forward_button = Button("", self._go_forward, "primary")
        self.forward_button.setMinimumWidth(110)

        rail = holder(column(*self.steps.values(), STRETCH, spacing=2, margin=14))
        rail.setObjectName("rail")
        rail.setFixedWidth(170)
        ways = row(self._obstacle, self.back_button, self.forward_button)
        ways.setStretch(0, 1)
        ways.setContentsMargins(28, 10, 28, 10)
        foot = holder(centred(ways))
        foot.setObjectName("foot")
        self.setLayout(row(rail, column(self._stack, foot, spacing=0), spacing=0))

        self.check.leave_out.connect(self._leave_out)
        self.train.trained.connect(partial(self._show, self.results))
        self.use.installed.connect(self.model_installed)
        self._task_given = False
        self._finder = JobRunner(self)
        self._finder.finished.connect(self._offer_saved)
        self._finder.failed.connect(self.data.notice.alert)
        self._finder.start(SavedRun.latest)
        self._offer_ways()

    @property
    def busy(self) -> bool:
        """Whether a model is being trained."""
        return self.train.runner.busy

    def start_task(self, task: str) -> None:
        """Open the first step for one of `TASKS`, unless a run is under way."""
        if not self.busy:
            self._task_given = True
            self._show(self.data)
            self.data.choose_task(task)

    def shutdown(self) -> None:
        """A run saves its place first."""
        shut_down_runners(self)

    def _offer_saved(self, run: SavedRun | None) -> None:
        if not run:
            return
        self.train.show_run(run)
        if not (self._task_given or self.draft.source):
            self.data.choose_task(run.task)
            self.data.open(run.source)
            self.method.adopt(run.task, run.settings)
            self._show(self.train)

    def _show(self, page: Page) -> None:
        if page is not self.page:
            self.page.leave()
            self.page = page
            self._stack.setCurrentWidget(page)
            page.enter()
        self._offer_ways()

    def _offer_ways(self) -> None:
        if not self.page.reachable:
            self._go_back()
            return
        free = not (self.busy or self.use.busy)
        for page, step in self.steps.items():
            step.setChecked(page is self.page)
            step.setEnabled(page is self.page or (free and page.reachable))
        self.back_button.setEnabled(free and self.page is not self.data)
        self._obstacle.setText(self.page.obstacle)
        self.forward_button.setText(self.page.forward)
        self.forward_button.setEnabled(free and self.page.ready)

    def _go_back(self) -> None:
        earlier = self._pages[: self._stack.currentIndex()]
        self._show(next(page for page in reversed(earlier) if page.reachable))

    def _go_forward(self) -> None:
        if self.page is self.use:
            self.use.install()
        elif self.page is not self.method:
            self._show(self._pages[self._stack.currentIndex() + 1])
        elif self._would_lose_work():
            dialogs.confirm(self, REPLACE, "Discard and train", self._start)
        else:
            self._start()

    def _would_lose_work(self) -> bool:
        """A quick model can be made again from its cached features."""
        run = self.draft.run
        if not run or run.settings.head == "logistic":
            return False
        return run.has_checkpoint or run.model_file.exists()

    def _start(self) -> None:
        plan = self.method.trial.plan
        assert plan
        self.train.start(plan.settings, plan.dataset)
        self._show(self.train)

    def _leave_out(self, label: str) -> None:
        if self.data.classes:
            self.data.classes.leave_out(label)
        self.page.enter()
