"""A job in a process of its own, so that not even running out of memory can end its caller."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import psutil

from engine.errors import TrainingError
from engine.jobs import Job, Progress, T

NICENESS = 5  # so that the window is served first
HEARTBEAT = 0.2  # seconds; a job can only be cancelled where it yields
DIED = (
    "The process that trains was ended from outside, most often because memory ran out. "
    "Close other programs and try again, or lower batch_size or size."
)

Describe = Callable[[Exception], str]


def in_process(work: Callable[[], Job[T]], describe: Describe = str, grace: float = 0) -> Job[T]:
    """Whatever goes wrong comes back as a TrainingError, in the words of `describe`.

    Both functions must pickle. A cancelled job has `grace` seconds to close before it is killed.
    """
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    child = context.Process(target=_serve, args=(far_end, describe), daemon=True)
    child.start()
    far_end.close()
    latest = Progress("Starting")
    try:
        _lower_priority(child.pid)
        pipe.send(work)
        while True:
            if not pipe.poll(HEARTBEAT):
                yield replace(latest, figures={})
                continue
            match pipe.recv():
                case Progress() as latest:
                    yield latest
                case TrainingError() as error:
                    raise error
                case [result]:
                    return result
    except (EOFError, OSError, psutil.NoSuchProcess) as error:
        raise TrainingError(DIED) from error
    except GeneratorExit:
        _ask_to_close(pipe, grace)
        raise
    finally:
        child.kill()
        child.join()
        pipe.close()


def _lower_priority(pid: int | None) -> None:
    child = psutil.Process(pid)
    if sys.platform == "win32":
        child.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        child.nice(child.nice() + NICENESS)


def _ask_to_close(pipe: Any, grace: float) -> None:
    deadline = time.monotonic() + grace
    with suppress(EOFError, OSError):
        pipe.send("close")
        while pipe.poll(max(0, deadline - time.monotonic())) and isinstance(pipe.recv(), Progress):
            pass


def _serve(pipe: Any, describe: Describe) -> None:
    """Sends progress, and last an error, a list of the one result, or None if asked to close."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with closing(pipe.recv()()) as job:
            while not pipe.poll():
                pipe.send(next(job))
        pipe.send(None)
    except StopIteration as end:
        pipe.send([end.value])
    except Exception as error:
        pipe.send(TrainingError(describe(error)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
