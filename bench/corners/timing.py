"""Repeats a call inside its process."""

import time
from collections.abc import Callable
from pathlib import Path

from bench.peers import remove

ENOUGH_SECONDS = 2


def print_best(work: Callable[[], object], target: str, repeats: int) -> None:
    """Prints what `bench.measure` reads, without the processor time and the peak."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
        remove(Path(target))
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(min(times), 0, 0)
