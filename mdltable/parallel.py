"""Work spread over cores, with progress shown once it has taken two seconds."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from threading import current_thread, main_thread
from typing import TypeVar

from tqdm import tqdm

from mdltable.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

QUIET_SECONDS = 2.0
WORTH_PROCESSES = 4.0


def n_threads() -> int:
    """The cores that this process may use, or MDLTABLE_THREADS."""
    if setting := os.environ.get("MDLTABLE_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"MDLTABLE_THREADS={setting!r} must be a whole number, 1 or more.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def progress(items: Iterable[Item], label: str) -> Iterator[Item]:
    """Yield the items, with a bar on standard error if that takes long."""
    yield from tqdm(items, desc=label, delay=QUIET_SECONDS, leave=False)


def thread_map(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    label: str,
    executor: Executor | None = None,
) -> list[Outcome]:
    """Apply `work` to each item on all cores, or on `executor`, and keep the order.

    Ctrl-C drops the items that have not begun, so each should be short. Cut the items by the
    input alone, never by the number of threads, and the result will not depend on it.
    """
    if executor is None:
        if min(len(items), n_threads()) <= 1:
            return [work(item) for item in progress(items, label)]
        with ThreadPoolExecutor(n_threads()) as pool:
            return thread_map(work, items, label, pool)
    futures = [executor.submit(work, item) for item in items]
    try:
        return [future.result() for future in progress(futures, label)]
    finally:
        for future in futures:
            future.cancel()


def spare_threads() -> int:
    """The threads that a step may use: one, if it is already the work of some pool."""
    return n_threads() if current_thread() is main_thread() else 1


def side_by_side(jobs: Sequence[Callable[[], None]]) -> None:
    """Run a few jobs of some milliseconds at once, the first on this thread."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        begun = [pool.submit(job) for job in jobs[1:]]
        jobs[0]()
    for job in begun:
        job.result()


def process_pool(seconds_of_work: float) -> Executor | None:
    """Worker processes for work that holds the GIL, if there is enough to repay starting them.

    They are loky's, which need no `if __name__ == "__main__"` guard and are never forked.
    """
    if n_threads() == 1 or seconds_of_work < WORTH_PROCESSES:
        return None
    from loky import get_reusable_executor

    quiet = {"MDLTABLE_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
    pool: Executor = get_reusable_executor(n_threads(), env=quiet)
    return pool
