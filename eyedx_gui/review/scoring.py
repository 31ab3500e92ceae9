"""Keeps a worklist's queue moving in a worker thread."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.models.library import Library
from engine.records import backlog
from engine.records.worklist import AUTOMATIC, Worklist
from engine.scoring.scorer import Scorer
from eyedx_gui.jobs import JobRunner
from eyedx_gui.smoothness import load_torch_libraries

INCOMING = "incoming"  # paths not yet taken in, kept with the worklist in case the app is killed


@dataclass(frozen=True)
class Device:
    name: str
    notice: str


def scorers(device: str) -> Callable[[str], Scorer]:
    """Scorers by model name, each made on first use."""

    @lru_cache(maxsize=2)
    def scorer_for(model: str) -> Scorer:
        load_torch_libraries()  # overlays, compiling and GPUs all import it
        library = Library()
        return Scorer(library.get(model) if model else None, device, library)

    return scorer_for


class Scoring(QObject):
    changed = Signal()
    taken_in = Signal(object)  # an Intake
    device_known = Signal(object)  # a Device
    drained = Signal()

    def __init__(self, parent: QObject, device: str) -> None:
        super().__init__(parent)
        self.runner = JobRunner(self)
        self.paused = self._stopped_by_error = False
        self._worklist: Worklist | None = None
        self.scorer_for = scorers(device)
        self._hurried: int | None = None
        self._unchecked: list[int] = []
        self.runner.yielded.connect(self._hear)
        self.runner.finished.connect(self._ended)
        self.runner.cancelled.connect(self._ended)
        self.runner.failed.connect(self._halt)

    def attach(self, worklist: Worklist | None) -> None:
        self.runner.cancel()
        self._worklist, self._hurried, self.paused = worklist, None, False
        self._unchecked = list(worklist.items) if worklist else []
        self.wake()

    def reload_models(self, device: str) -> None:
        self.scorer_for = scorers(device)
        self.runner.cancel()
        self.paused = self.paused and not self._stopped_by_error
        self.wake()

    @property
    def outstanding(self) -> bool:
        worklist = self._worklist
        return bool(worklist and (worklist.queue or worklist.state.get(INCOMING)))

    def take_in(self, paths: Sequence[Path]) -> None:
        assert self._worklist
        earlier = self._worklist.state.get(INCOMING, [])
        self._worklist.remember(INCOMING, [*earlier, *map(str, paths)])
        self.resume()

    def hurry(self, item_id: int) -> None:
        """Score this case next, even while the rest are paused."""
        assert self._worklist
        if item_id in self._worklist.queue:
            self._worklist.hurry(item_id)
            self._hurried = item_id
            self.wake()

    def pause(self) -> None:
        self.runner.cancel()
        self._halt("")

    def resume(self) -> None:
        self.paused = False
        self.wake()

    def cancel(self) -> None:
        """Empty the queue. Cases stay listed, and can be scored later."""
        assert self._worklist
        self.pause()
        self._worklist.remember(INCOMING, [])
        self._worklist.clear_queue()
        self.resume()

    def wake(self) -> None:
        worklist, scorer_for = self._worklist, self.scorer_for
        if worklist and not self.runner.busy:
            has_work = self.outstanding or self._unchecked
            if self._hurried in worklist.queue or (has_work and not self.paused):
                self.runner.start(lambda: self._work(worklist, scorer_for))
        self.changed.emit()

    def _work(
        self, worklist: Worklist, scorer_for: Callable[[str], Scorer]
    ) -> Generator[object, None, None]:
        scorer = scorer_for(AUTOMATIC)

        def wanted(item_id: int) -> bool:
            return item_id == self._hurried or not (self.paused or worklist.state.get(INCOMING))

        def reporting(model: str) -> Scorer:
            nonlocal scorer
            scorer = scorer_for(model)
            return scorer

        yield Device(scorer.device_name, scorer.notice)
        if not self.paused:
            if incoming := worklist.state.get(INCOMING):
                intake = yield from backlog.take_in(worklist, list(map(Path, incoming)), scorer)
                worklist.remember(INCOMING, worklist.state[INCOMING][len(incoming) :])
                yield intake
            unchecked = self._unchecked
            yield from backlog.verify(worklist, unchecked)
            unchecked.clear()
        if self._hurried:
            worklist.hurry(self._hurried)
        for news in backlog.score_waiting(worklist, reporting, wanted):
            yield Device(scorer.device_name, scorer.notice) if isinstance(news, int) else news

    def _hear(self, news: object) -> None:
        (self.device_known if isinstance(news, Device) else self.taken_in).emit(news)
        self.changed.emit()

    def _ended(self) -> None:
        self.wake()
        if not self.outstanding:
            self.drained.emit()

    def _halt(self, error: str) -> None:
        self.paused, self._stopped_by_error, self._hurried = True, bool(error), None
        self.changed.emit()
