"""The neural learners beside direct transcriptions of their specifications. No library offers a peer."""

from functools import partial

import torch

import mldata
from benchmarks.harness import Section, best_time, command, fresh_process, megabytes, ratio, seconds
from mldata import learners
from mldata._support.matrices import to_dense
from mldata._support.tables import Figure, Table
from mldata.experiment.parts import fold_parts
from tests.learners.neural import transcriptions
from tests.learners.neural.helpers import randomness, tensor, untrained

METHODS = ["c2ae", "mpvae", "clif", "dela", "pnml", "inva"]
VARIANTS = [
    *((name, {}) for name in METHODS),
    ("pnml", {"prototypes": "multiple"}),
    ("clif", {"precision": "bfloat16"}),
    ("dela", {"precision": "bfloat16"}),
]
PRODUCTS = {"mkldnn::_linear_pointwise", "aten::mm", "aten::addmm", "aten::bmm"}


def title(name, params):
    return ", ".join([name, *params.values()])


def training_rows(dataset, rows):
    """The first rows of the first fold, with the labels that have two positives among them."""
    X, Y = next(fold_parts(dataset, "dela")).train
    return X[:rows], Y[:rows, Y[:rows].sum(axis=0) > 1]


def transcribed_fit(name, learner, X, Y):
    network, random = untrained(learner, X, Y), randomness()
    X, Y, settings = tensor(to_dense(X, "X")), tensor(Y), network.settings
    objective = transcriptions.objective(name, network, X, Y)
    kind = partial(torch.optim.RMSprop, alpha=0.9, momentum=0.99) if name == "c2ae" else torch.optim.Adam
    optimiser = kind(network.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay)
    for _ in range(settings.epochs):
        for batch in torch.randperm(len(X)).split(settings.batch_size):
            optimiser.zero_grad()
            objective(X[batch], Y[batch], random).backward()
            optimiser.step()


def share_of_products(call):
    with torch.profiler.profile() as profile:
        call()
    times = {event.key: event.self_cpu_time_total for event in profile.key_averages()}
    return Figure(f"{sum(times.get(key, 0) for key in PRODUCTS) / sum(times.values()):.0%}")


def training():
    table = []
    torch.optim.Adam([torch.zeros(1)])  # The first one imports torch's compiler, which is not to be timed.
    for dataset, rows in ("yeast", 1957), ("rcv1-s1", 256):
        X, Y = training_rows(dataset, rows)
        for name, params in VARIANTS:
            epochs = 4 if name == "c2ae" else 1
            learner = learners.make(name, epochs=epochs, validation_fraction=0, threshold=0.5, **params)
            fit = partial(learner.fit, X, Y)
            ours = best_time(fit, repeats=3) / epochs
            direct = best_time(partial(transcribed_fit, name, learner, X, Y), repeats=2) / epochs
            figures = seconds(ours), seconds(direct), ratio(direct / ours), share_of_products(fit)
            table.append([f"{dataset}, {rows:,} x {Y.shape[1]}", title(name, params), *figures])
    return Section(
        "Neural learners: one epoch",
        "Default settings, one thread, setting up included. The transcription is the specification written "
        "directly in torch, in float32, with torch's own optimiser; the tests hold it to the same losses and "
        "gradients. MPVAE's holds every pair of labels for every sample, and INVA's a covariance matrix for "
        "every label. The last column is the share of torch's profiled time that goes to matrix products.",
        Table(["Rows x labels", "Learner", "mldata", "Transcription", "Ratio", "Products"], table),
    )


def prediction():
    X, Y = training_rows("yeast", 1957)
    table, as_tensors = [], (tensor(X[:200]), tensor(X), tensor(Y))
    for name in METHODS:
        learner = learners.make(name, epochs=1, validation_fraction=0).fit(X, Y)
        ours = best_time(partial(learner.predict_proba, X[:200]))
        with torch.no_grad():
            direct = best_time(partial(transcriptions.scores, name, learner.network_, *as_tensors), repeats=3)
        table.append([name, seconds(ours), seconds(direct), ratio(direct / ours)])
    return Section(
        "Neural learners: scoring 200 rows of yeast",
        "One thread. Only mldata's times include checking the input. MPVAE's transcription draws 10,000 "
        "probit samples, and DELA's runs the decoder once for each label.",
        Table(["Learner", "mldata", "Transcription", "Ratio"], table),
    )


def memory():
    start = (
        "import mldata, torch, mldata.learners.base; torch.set_num_threads(1);"
        "ds = mldata.load('delicious')[:1100];"
    )
    jobs = {"imports and data only": start}
    for name, params in VARIANTS[:-2]:
        fit = f"mldata.learners.make({name!r}, epochs=1, **{params}).fit(ds.X, ds.Y).predict(ds.X[:100])"
        jobs[title(name, params)] = start + fit
    jobs["mldata bench yeast, one fold of inva:epochs=1"] = command(
        "bench", "yeast", "--protocol", "dela", "--max-folds", 1, "--learners", "inva:epochs=1"
    )
    mldata.load("delicious")  # Fills the cache.
    runs = {name: fresh_process(code) for name, code in jobs.items()}
    return Section(
        "Neural learners: a new process at 983 labels",
        "One epoch on 1,100 rows of delicious at the default batch size, then a prediction, on one thread. "
        "Memory is the process's peak. The last row is a small job through the command line.",
        Table(["Job", "Time", "Memory"], [[n, seconds(t), megabytes(m)] for n, (t, m) in runs.items()]),
    )


def run():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield from (section() for section in (training, prediction, memory))
    finally:
        torch.set_num_threads(threads)
