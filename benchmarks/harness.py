"""Timing and memory measurement, shared by the benchmarks."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass

from mldata._support.tables import Figure, Table

# getrusage would report the parent's peak if that is larger, because Linux keeps it across exec.
_REPORT_PEAK = """
import atexit
atexit.register(lambda: print("\\n" + next(x for x in open("/proc/self/status") if "VmHWM" in x).split()[1]))
"""


@dataclass
class Section:
    """A table for the benchmarks page, with the method that produced it."""

    title: str
    method: str
    table: Table

    def markdown(self):
        return f"### {self.title}\n\n{self.method}\n\n{self.table.render('markdown')}\n"


def best_time(call, *, repeats=5, budget=1.5):
    """Seconds of the fastest of up to ``repeats`` calls; no call starts after ``budget`` seconds."""
    return best_times(call, rounds=repeats, budget=budget, fewest=1)[0]


def best_times(*calls, rounds=5, budget=2.5, fewest=2):
    """Each call's best time. They take turns, so that a busy spell slows all alike."""
    times, stop = [[] for _ in calls], time.perf_counter() + budget
    while len(times[0]) < fewest or (len(times[0]) < rounds and time.perf_counter() < stop):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def traced_peak(call):
    """Peak bytes that Python and numpy allocate during a call. Arrow's and numba's memory is not seen."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def fresh_process(code, *, env=None, repeats=1):
    """Run ``code`` in a new interpreter. Return the best wall time and its peak resident bytes (Linux)."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", _REPORT_PEAK + code],
            env=env,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        runs.append((time.perf_counter() - start, int(done.stdout.split()[-1]) * 1024))
    return min(runs)


def command(*arguments):
    """The code for `fresh_process` that runs an mldata command."""
    return f"from mldata.cli.app import main; main({[str(argument) for argument in arguments]!r})"


def seconds(value):
    if value >= 100:
        return Figure(f"{value:,.0f} s")
    return Figure(f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s")


def megabytes(value):
    return Figure(f"{value / 1e6:,.0f} MB" if value >= 1e7 else f"{value / 1e6:.1f} MB")


def ratio(value):
    return Figure(f"{value:,.0f}x" if value >= 20 else f"{value:.1f}x")


def mean_ratio(values):
    return ratio(statistics.geometric_mean(values))
