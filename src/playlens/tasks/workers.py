"""Running jobs here, in local processes or on Dask, so that one lost job loses nothing else."""

import _thread
import logging
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from playlens.base import progress
from playlens.base.errors import PlaylensError, first_line, import_extra
from playlens.base.threads import cores

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 15  # a scheduler that is up answers well within this
CLEAN_UP_SECONDS = 5  # that a stopped worker has to delete its files; Docker kills after 10
# Bytes. A worker with the image model takes up to 2 GB, and Dask pauses it at 80% of its limit.
LEAST_WORKER_MEMORY = 3 * 10**9


class JobError(Exception):
    """An unexpected exception as one line, which unlike the original is sure to pickle."""


def run_jobs(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int, scheduler: str | None
) -> dict[Job, Outcome | BaseException]:
    if not scheduler and (processes == 1 or len(jobs) < 2):
        return {job: _attempt(work, job) for job in progress.track(jobs, "Recordings")}
    outcomes = _run_together(work, jobs, processes, scheduler) if jobs else {}
    # A process that dies takes its whole pool with it, so the innocent get another turn, alone.
    for job, outcome in outcomes.items():
        if isinstance(outcome, BrokenExecutor):
            outcomes[job] = _run_together(work, [job], 1, None)[job]
    return outcomes


def _attempt(work: Callable[[Job], Outcome], job: Job) -> Outcome | Exception:
    try:
        return work(job)
    except PlaylensError as error:
        return error
    except Exception as error:
        if os.environ.get("PLAYLENS_DEBUG"):
            traceback.print_exc()
        return JobError(f"{type(error).__name__}: {first_line(error)}")


def _attempt_or_leave(work: Callable[[Job], Outcome], job: Job) -> Outcome | Exception:
    try:
        return _attempt(work, job)
    except (KeyboardInterrupt, SystemExit):  # the pool would catch these, and take the next job
        os._exit(1)


def _run_together(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int, scheduler: str | None
) -> dict[Job, Outcome | BaseException]:
    outcomes: dict[Job, Outcome | BaseException] = {}
    pool = _cluster(scheduler) if scheduler else _local(min(processes, len(jobs)))
    with pool as executor, progress.stage("Recordings", len(jobs)) as update:
        attempt = _attempt if scheduler else _attempt_or_leave
        futures = {executor.submit(attempt, work, job): job for job in jobs}
        for future in as_completed(futures):
            try:
                outcomes[futures[future]] = future.result()
            except Exception as error:
                outcomes[futures[future]] = error
            update(len(outcomes))
    return outcomes


@contextmanager
def _local(processes: int) -> Iterator[Executor]:
    threads = max(1, cores() // processes)
    context = multiprocessing.get_context("spawn")
    # The pipe closes however this process ends. An orphan would go on writing beside the rerun.
    lifeline, held_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(processes, context, _start_worker, (threads, lifeline))
    try:
        yield pool
        pool.shutdown()
    finally:
        held_end.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


def _start_worker(threads: int, lifeline: Connection) -> None:
    os.environ["OMP_NUM_THREADS"] = str(threads)  # which `cores` and torch both keep to

    def leave_soon() -> None:
        deadline = threading.Timer(CLEAN_UP_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()

    def unwind(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one would cut the clean-up short
        leave_soon()
        raise SystemExit(1)

    def leave_with_parent() -> None:
        wait([lifeline])
        _thread.interrupt_main(signal.SIGTERM)
        leave_soon()  # native code doesn't see the interruption

    signal.signal(signal.SIGTERM, unwind)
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
        limits = [worker["memory_limit"] for worker in client.scheduler_info()["workers"].values()]
        if (least := min(filter(None, limits), default=LEAST_WORKER_MEMORY)) < LEAST_WORKER_MEMORY:
            logging.getLogger("playlens").warning(
                f"{address}: a worker may use only {least / 1e9:.1f} GB, and Dask pauses it for "
                "good if the models need more; start `dask worker` with --memory-limit 0"
            )
        yield client.get_executor(pure=False)
