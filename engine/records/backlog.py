"""The slow work on a worklist: taking files in, checking them, and scoring those that wait."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from engine.imaging.cases import Case
from engine.imaging.discovery import discover
from engine.jobs import Job, Progress
from engine.records.items import hash_of, stamp_of
from engine.records.worklist import Worklist
from engine.scoring.results import Status
from engine.scoring.scorer import Scorer


@dataclass(frozen=True)
class Intake:
    added: list[int]
    known: int  # files that the worklist already had
    passed_over: int


def take_in(worklist: Worklist, paths: Sequence[Path], scorer: Scorer) -> Job[Intake]:
    """Add the images under `paths` that are new to the worklist."""
    yield Progress("Looking for images")
    found = discover(paths)
    known = worklist.files()
    files = [file for file in found.files if file not in known]
    if files:
        yield from scorer.warm_up()
    cases = yield from scorer.cases(files)
    return Intake(worklist.add(cases), len(found.files) - len(files), found.passed_over)


def verify(worklist: Worklist, ids: Sequence[int]) -> Job[None]:
    for done, item_id in enumerate(ids):
        yield Progress("Checking files", done, len(ids))
        worklist.verify(item_id)


def score_waiting(
    worklist: Worklist,
    scorer_for: Callable[[str], Scorer],
    wanted: Callable[[int], bool] = lambda item_id: True,
) -> Generator[Progress | int, None, None]:
    """Score from the head of the queue for as long as it is `wanted`. Yields each id once saved."""
    done = 0
    while (head := worklist.next_waiting()) and wanted(head[0].id):
        model = head[1]
        scorer = scorer_for(model)
        yield from scorer.warm_up()
        yield Progress("Starting the model")
        with closing(_score_run(worklist, scorer, model, wanted)) as run:
            for item_id in run:
                done += 1
                yield item_id
                yield Progress("Scoring", done, done + len(worklist.queue))


def _score_run(
    worklist: Worklist, scorer: Scorer, model: str, wanted: Callable[[int], bool]
) -> Generator[int, None, None]:
    """Score until the head of the queue asks for another model."""
    taken: deque[tuple[int, str]] = deque()  # ids and stamps of the cases that the scorer holds

    def feed() -> Iterator[Case]:
        while head := worklist.next_waiting({item_id for item_id, _ in taken}):
            item, its_model = head
            if its_model != model or not wanted(item.id):
                return
            taken.append((item.id, stamp_of(item.case)))
            yield item.case

    for result in scorer.score(feed()):
        item_id, stamp = taken.popleft()
        image_hash = "" if result.status is Status.UNREADABLE else hash_of(result.case)
        if stamp_of(result.case) == stamp:  # or else it is still being written: it stays queued
            worklist.record(item_id, model, result, stamp, image_hash)
        yield item_id
