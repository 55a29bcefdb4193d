"""Runs independent jobs on every core."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from .progress import progress_bar

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None = None
) -> list[Result]:
    """Results in the order of the jobs, the same for any number of workers."""
    pool = ProcessPoolExecutor(
        min(workers or len(os.sched_getaffinity(0)), len(jobs)),
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    others = set(multiprocessing.active_children())
    results = []
    with pool, progress_bar(len(jobs), "run") as bar:
        try:
            for future in [pool.submit(work, job) for job in jobs]:
                results.append(future.result())
                bar.update()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise
    return results
