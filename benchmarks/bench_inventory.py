"""Every public function and command, on a small input, a large one, and one ten times as large."""

import os
import re
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path
from unittest import mock

from threadpoolctl import threadpool_limits

from benchmarks.harness import (
    Section,
    best_times,
    command,
    fresh_process,
    megabytes,
    ratio,
    seconds,
    traced_peak,
)
from benchmarks.inventory import data, measures, models
from benchmarks.inventory.commands import COMMANDS
from benchmarks.inventory.sample import FEATURES, LABELS, Sample
from benchmarks.inventory.scripts import SCRIPTS
from mldata._support.tables import Figure, Table

SMALL, LARGE = 400, 5000
GROUPS = {
    "Datasets and files": data.JOBS,
    "Folds, analysis, metrics and experiments": measures.JOBS,
    "Features and learners": models.JOBS,
}
_SLOWEST_PEER_SECONDS = 1.0


def sizes(share=1):
    large = round(LARGE * share)
    return min(SMALL, max(large // 2, 5)), large, 10 * large


def function_row(name, job, sample):
    times, ratios, peer = [], [], job.peer
    for rows in sizes(job.share):
        arguments = [getattr(sample(rows), attribute) for attribute in job.takes.split()]
        calls = [partial(call, *arguments) for call in (job.ours, peer) if call]
        ours, *theirs = best_times(*calls, rounds=30, budget=0.4)
        times.append(ours)
        ratios += [ratio(each / ours).text for each in theirs]
        peer = None if theirs and theirs[0] > _SLOWEST_PEER_SECONDS else peer
    title = name if job.share == 1 else f"{name} ({sizes(job.share)[1]:,} rows)"
    peak = megabytes(traced_peak(calls[0]))
    growth = ratio(times[2] / times[1])
    return [title, *map(seconds, times), growth, peak, job.peer_name, Figure(" / ".join(ratios))]


def filled(template, sample):
    return re.sub(r"{(\w+)}", lambda key: str(getattr(sample, key[1])), template)


def command_row(name, arguments, sample):
    runs = [
        fresh_process(command(*name.split(), *filled(arguments, sample(rows)).split())) for rows in sizes()
    ]
    return [name, *(seconds(time) for time, _ in runs), ratio(runs[2][0] / runs[1][0]), megabytes(runs[2][1])]


def script_row(name, ours, peer_name, peer, sample):
    runs = [[fresh_process(filled(code, sample)) for code in (ours, peer)] for _ in range(7)]
    (mine, peak), (theirs, peers_peak) = map(min, zip(*runs, strict=True))
    return [
        name,
        seconds(mine),
        megabytes(peak),
        peer_name,
        seconds(theirs),
        megabytes(peers_peak),
        ratio(theirs / mine),
    ]


def run():
    columns = [f"{SMALL} rows", f"{LARGE:,} rows", "ten times", "growth", "peak"]
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, MLDATA_REGISTRY=folder, MLDATA_HOME=f"{folder}/cache"),
        warnings.catch_warnings(action="ignore"),
    ):
        sample = cache(partial(Sample, folder=Path(folder)))
        method = (
            f"Generated data with {FEATURES} dense features, or 35 words, and {LABELS} labels. A job that "
            "names its own number of rows has that as its large input. Growth is from the large input to ten "
            "times that, where the peak is traced. The last column is the peer's time over mldata's at each "
            "size, until the peer takes over a second. Learners have one thread, and neural ones one epoch."
        )
        for title, jobs in GROUPS.items():
            with threadpool_limits(1):
                rows = [function_row(name, job, sample) for name, job in jobs.items()]
            yield Section(title, method, Table(["function", *columns, "peer", "speed over it"], rows))
            method = "Measured in the same way."
        yield Section(
            "Commands",
            "One run in a new process, imports included. The peak is the process's. `fetch` starts from an "
            "empty cache, `export` writes three folds, and `bench` runs ten folds of `br`.",
            Table(
                ["command", *columns],
                [command_row(name, each, sample) for name, each in COMMANDS.items()],
            ),
        )
        yield Section(
            "A small job in a new process",
            f"Starting Python, importing and one call on {SMALL} rows: the best of seven turns each.",
            Table(
                ["job", "mldata", "peak", "peer", "its time", "its peak", "ratio"],
                [script_row(name, *each, sample(SMALL)) for name, each in SCRIPTS.items()],
            ),
        )
