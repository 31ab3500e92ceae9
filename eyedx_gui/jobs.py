"""The one job runner: slow work goes to a worker thread, and its news comes back as signals."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal, SignalInstance

from engine.jobs import Progress
from eyedx_gui.faults import describe

SECONDS_BETWEEN_REPORTS = 0.05


@dataclass
class _Ticket:
    cancelled: bool = False


class JobRunner(QObject):
    """Runs one piece of work at a time, always in the same thread. Signals arrive in the GUI's.

    Work ends in one of `finished`, `failed` or `cancelled`, unless newer work replaces it.
    """

    progressed = Signal(object)  # a Progress
    yielded = Signal(object)  # anything else that the work yields
    finished = Signal(object)  # what the work returned
    failed = Signal(str)  # a message for the user
    cancelled = Signal()
    busy_changed = Signal(bool)

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="eyedx-job")
        self._ticket: _Ticket | None = None
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._ticket is not None

    def start(self, work: Callable[[], Any]) -> None:
        """Call `work` in the worker, and if it gives a generator, run that to its end.

        Earlier work is cancelled first, and nothing more is heard of it.
        """
        if self._closed:
            return
        self.cancel()
        self._ticket = _Ticket()
        self._worker.submit(self._run, work, self._ticket)
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Close the work at its next yield."""
        if self._ticket:
            self._ticket.cancelled = True

    def shutdown(self) -> None:
        """Cancel, wait for the thread to end, and take no more work."""
        self.cancel()
        self._ticket, self._closed = None, True
        self._worker.shutdown()

    def _run(self, work: Callable[[], Any], ticket: _Ticket) -> None:
        try:
            result = None if ticket.cancelled else work()
            if isinstance(result, Generator):
                result = self._drain(result, ticket)
        except Exception as error:
            self._post(ticket, self.failed, describe(error), last=True)
        else:
            self._post(ticket, self.finished, result, last=True)

    def _drain(self, job: Generator[Any, None, Any], ticket: _Ticket) -> Any:
        stage, reported = "", 0.0
        with closing(job):
            while not ticket.cancelled:
                try:
                    item = next(job)
                except StopIteration as end:
                    return end.value
                if not isinstance(item, Progress):
                    self._post(ticket, self.yielded, item)
                    continue
                now = time.monotonic()
                is_news = item.stage != stage or item.figures or item.done == item.total > 0
                if is_news or now - reported > SECONDS_BETWEEN_REPORTS:
                    stage, reported = item.stage, now
                    self._post(ticket, self.progressed, item)
        return None

    def _post(self, ticket: _Ticket, signal: SignalInstance, news: Any, last: bool = False) -> None:
        self._posted.emit((ticket, signal, news, last))

    def _deliver(self, post: tuple[_Ticket, SignalInstance, Any, bool]) -> None:
        ticket, signal, news, last = post
        if ticket is not self._ticket:
            return
        if last:
            self._ticket = None
            self.busy_changed.emit(False)
        if not ticket.cancelled:
            signal.emit(news)
        elif last:
            self.cancelled.emit()


def shut_down_runners(root: QObject) -> None:
    """Stop every runner under `root`, all at once, and wait for them."""
    runners = root.findChildren(JobRunner)
    for runner in runners:
        runner.cancel()
    for runner in runners:
        runner.shutdown()
