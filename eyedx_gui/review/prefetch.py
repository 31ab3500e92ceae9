"""Things worked out in a worker ahead of need, and kept for a while."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Signal

from eyedx_gui.faults import describe
from eyedx_gui.jobs import JobRunner


@dataclass(frozen=True)
class Failure:
    message: str


class Prefetcher(QObject):
    ready = Signal()

    def __init__(self, parent: QObject, make: Callable[[Any], object], capacity: int) -> None:
        super().__init__(parent)
        self._make, self._capacity = make, capacity
        self._made: OrderedDict[Hashable, object] = OrderedDict()
        self._wanted: Sequence[Hashable] = ()
        self._runner = JobRunner(self)
        self._runner.finished.connect(self._keep)
        self._runner.cancelled.connect(self._carry_on)

    def get(self, key: Hashable) -> Any:
        """What was made, a Failure, or None so far."""
        return self._made.get(key)

    def want(self, keys: Sequence[Hashable]) -> None:
        """In order of need, in place of any earlier wishes."""
        self._wanted = keys[: self._capacity]
        for key in self._wanted:
            if key in self._made:
                self._made.move_to_end(key)
        self._carry_on()

    def forget_failures(self) -> None:
        for key in [key for key, made in self._made.items() if isinstance(made, Failure)]:
            del self._made[key]

    def reset(self, make: Callable[[Any], object]) -> None:
        self._make, self._wanted = make, ()
        self._made.clear()
        self._runner.cancel()

    def _carry_on(self) -> None:
        missing = [key for key in self._wanted if key not in self._made]
        if missing and not self._runner.busy:
            self._runner.start(lambda: self._attempt(missing[0]))

    def _attempt(self, key: Hashable) -> tuple[Hashable, object]:
        try:
            return key, self._make(key)
        except Exception as error:
            return key, Failure(describe(error))

    def _keep(self, news: tuple[Hashable, object]) -> None:
        self._made.update([news])
        while len(self._made) > self._capacity:
            self._made.popitem(last=False)
        self._carry_on()
        self.ready.emit()
