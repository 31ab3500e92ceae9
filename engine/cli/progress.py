"""Jobs as progress bars on standard error."""

import sys
from contextlib import closing

from tqdm import tqdm

from engine.jobs import Job, T

LOG_EVERY = 30  # seconds; a file keeps each redrawing of a bar


def run(job: Job[T], keep_bars: bool = True) -> T:
    stage, bar = "", tqdm(disable=True)
    with closing(job):
        try:
            while True:
                progress = next(job)
                if progress.stage != stage:
                    bar.close()
                    stage = progress.stage
                    bar = tqdm(
                        desc=stage,
                        leave=keep_bars,
                        mininterval=0.1 if sys.stderr.isatty() else LOG_EVERY,
                        total=progress.total or None,
                        initial=progress.done,
                        unit_scale=progress.total > 1e6,
                    )
                bar.set_postfix(progress.figures, refresh=False)
                bar.update(progress.done - bar.n)
        except StopIteration as end:
            return end.value
        finally:
            bar.close()
