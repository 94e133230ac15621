"""Running jobs here, in local processes or on Dask, so that one lost job loses nothing else."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import TypeVar

from playlens.base import progress
from playlens.base.errors import PlaylensError, first_line, import_extra

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 15


def run_jobs(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int, scheduler: str | None
) -> dict[Job, Outcome | BaseException]:
    if not scheduler and (processes == 1 or len(jobs) < 2):
        return {job: _attempt(work, job) for job in progress.track(jobs, "Recordings")}
    outcomes = _run_together(work, jobs, processes, scheduler) if jobs else {}
    # A process that dies takes its whole pool with it, so the innocent get another turn, alone.
    for job, outcome in outcomes.items():
        if (
            isinstance(outcome, BaseException)
            and not isinstance(outcome, PlaylensError)
            and not scheduler
        ):
            outcomes[job] = _run_together(work, [job], 1, None)[job]
    return outcomes


def _attempt(work: Callable[[Job], Outcome], job: Job) -> Outcome | PlaylensError:
    try:
        return work(job)
    except PlaylensError as error:
        return error


def _run_together(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int, scheduler: str | None
) -> dict[Job, Outcome | BaseException]:
    outcomes: dict[Job, Outcome | BaseException] = {}
    pool = _cluster(scheduler) if scheduler else _local(min(processes, len(jobs)))
    with pool as executor, progress.stage("Recordings", len(jobs)) as update:
        futures = {executor.submit(work, job): job for job in jobs}
        for future in as_completed(futures):
            try:
                outcomes[futures[future]] = future.result()
            except Exception as error:
                outcomes[futures[future]] = error
            update(len(outcomes))
    return outcomes


@contextmanager
def _local(processes: int) -> Iterator[Executor]:
    threads = max(1, (os.cpu_count() or 1) // processes)
    pool = ProcessPoolExecutor(
        processes, multiprocessing.get_context("spawn"), _start_worker, (threads,)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(threads)  # torch reads it when it is first imported

    def leave_with_parent() -> None:  # an orphan would go on writing beside the rerun
        if parent := multiprocessing.parent_process():
            wait([parent.sentinel])
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlaylensError(
            f"{address}: no Dask scheduler answers ({first_line(error)}); start `dask scheduler`"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=4 * CONNECT_SECONDS)
        except TimeoutError as error:
            raise PlaylensError(
                f"{address}: has no workers; start `dask worker {address}`"
            ) from error
        yield client.get_executor(pure=False)
