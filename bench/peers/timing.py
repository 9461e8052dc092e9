"""The clock of the peers."""

import statistics
import time
from collections.abc import Callable


def median_us(work: Callable[[], object], runs: int) -> float:
    for _ in range(runs // 3):  # until the clocks have risen
        work()
    times = []
    for _ in range(runs):
        start = time.perf_counter_ns()
        work()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1000
