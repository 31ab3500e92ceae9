"""Where a reviewer is in a worklist: what is listed, in what order, and what can be undone."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from engine.records.entries import Verdict
from engine.records.items import Item, Tag, searchable
from engine.records.worklist import Worklist


class Review:
    def __init__(self, worklist: Worklist) -> None:
        self.worklist = worklist
        self.tag: str = worklist.state.get("filter", "")
        self.search = ""
        self.selected: int | None = worklist.state.get("selected")
        self.listed: list[int] = []
        self._undo: list[Item] = []  # each as it was before a change
        self._results_sorted = 0
        self.arrange()

    @property
    def item(self) -> Item | None:
        return self.worklist.items[self.selected] if self.selected else None

    @property
    def row(self) -> int:
        """That of the selected case, or -1 if it is not listed."""
        try:
            return self.listed.index(self.selected or 0)
        except ValueError:
            return -1

    @property
    def unsorted(self) -> int:
        """How many results have come since the list was last put in order."""
        return self.worklist.results_recorded - self._results_sorted

    def arrange(self) -> None:
        """Filter, and put the most urgent first."""
        self._results_sorted = self.worklist.results_recorded
        items = sorted(self._matching(), key=attrgetter("urgency"), reverse=True)
        self.listed = [item.id for item in items]

    def newcomers(self) -> list[int]:
        """Cases that have come to match the filter. They can go at the end without moving a row."""
        if len(self.listed) == len(self.worklist.items):
            return []
        listed = set(self.listed)
        return [item.id for item in self._matching() if item.id not in listed]

    def _matching(self) -> list[Item]:
        items = self.worklist.all()
        if tag := self.tag:
            items = [item for item in items if tag in item.tags]
        for word in searchable(self.search).split():
            items = [item for item in items if word in item.text]
        return items

    def neighbour(self, step: int) -> int | None:
        row = max(0, self.row + step)
        return self.listed[row] if row < len(self.listed) else None

    def next_unreviewed(self) -> int | None:
        """The next one down, going round to the top at the end."""
        row, items, wanted = self.row, self.worklist.items, Tag.UNREVIEWED
        others = chain(self.listed[row + 1 :], self.listed[: max(row, 0)])
        return next((each for each in others if wanted in items[each].tags), None)

    def decide(self, seen: Item, verdict: Verdict, labels: Sequence[str], reviewer: str) -> None:
        before = self.worklist.items[seen.id]
        self.worklist.decide(seen, verdict, labels, reviewer)
        self._undo.append(before)

    def annotate(self, item_id: int, note: str, continued: bool) -> None:
        """A note is saved as it is typed, and the `continued` saves are undone with the first."""
        before = self.worklist.items[item_id]
        self.worklist.annotate(item_id, note)
        if not continued:
            self._undo.append(before)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> int:
        """Take back the last decision or note, and say which case it was on."""
        before = self._undo[-1]
        self.worklist.set_review(before.id, before.note, before.decisions)
        return self._undo.pop().id
