"""CPU time, taken as `src/timing.rs` takes ours."""

import time
from collections.abc import Callable

BATCH_SECONDS = 0.02


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def per_repeat(batch: Callable[[int], object]) -> float:
    """CPU seconds per repeat, where `batch(n)` repeats the work n times in the peer's own loop."""
    repeats = 1
    while (seconds := cpu_seconds(lambda: batch(repeats))) < BATCH_SECONDS:  # noqa: B023
        repeats *= 2
    return seconds / repeats


def per_call(work: Callable[[], object]) -> float:
    """CPU seconds per call of `work`."""

    def batch(calls: int) -> None:
        for _ in range(calls):
            work()

    return per_repeat(batch)
