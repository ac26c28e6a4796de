"""Reading and writing ARFF and LIBSVM."""

import json
import os
import tempfile
import warnings
from pathlib import Path

import arff
import numpy as np
from scipy import sparse
from scipy.io import arff as scipy_arff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import mldata
from benchmarks.harness import Section, best_times, command, fresh_process, megabytes, ratio, seconds
from mldata._support.tables import Table

# The published files, by the SHA-256 that names them in a mirror, and how many labels each ends with.
PUBLISHED = {
    "yeast": ("55c07a3b6ff885ae338fb6987a1d57f55572b29809922c2822c4885c61230dd7", 14),
    "scene, train": ("b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d", 6),
    "genbase": ("cb23052a49191e36e9a59cd661e97d79bed2e3f2583030a206692b57bf1e3671", 27),
    "corel16k-s1": ("59beb9a4cca30e8a941187780c5723810f2755481ebf3e0785e018c7f48dfedf", 153),
    "bibtex, train": ("8dcc9de6e0b2cebaec8c1f4fac78431adeeb73cfd3ab879b530a66d366e59174", 159),
    "delicious": ("b944de0bca910050c11d97eed57d17b073110ea3646a587f3d15d127cf581aab", 983),
    "tmc2007-500": ("3ea7e95dd80a78a3e7d521d77c3371bfef888da1d364b5a3bb71c7222ad7f013", 22),
    "yahoo-arts-full": ("9c9c27ac8933f0958ea18335fff8796964d6b5063960e098e815f66001cd9d3d", 26),
}


def generated(rows, features, labels, per_row=None, digits=6):
    rng = np.random.default_rng(0)

    def scattered(width, count, values):
        columns = rng.integers(width, size=rows * count)
        cells = sparse.csr_array((values, columns, np.arange(rows + 1) * count), shape=(rows, width))
        cells.sum_duplicates()
        return cells

    Y = scattered(labels, 3, np.ones(rows * 3)) > 0
    if per_row is None:
        return mldata.Dataset(rng.normal(size=(rows, features)).round(digits), Y.toarray())
    X = scattered(features, per_row, rng.random(rows * per_row))
    X.data = X.data.round(digits)
    return mldata.Dataset(X, Y)


def liac_parse(path, is_sparse):
    with path.open(encoding="utf-8") as stream:
        return arff.load(stream, encode_nominal=True, return_type=arff.COO if is_sparse else arff.DENSE)[
            "data"
        ]


def liac_arrays(data, labels):
    """What a user of liac-arff does next."""
    if isinstance(data, tuple):
        cells = sparse.coo_array((data[0], (data[1], data[2]))).tocsr()
        return cells[:, :-labels], cells[:, -labels:].toarray()
    cells = np.array(data, dtype=float)
    return cells[:, :-labels], cells[:, -labels:].astype(np.int32)


def arff_row(name, path, labels):
    def ours():
        return mldata.read(path, format="arff", labels=-labels)

    is_sparse = sparse.issparse(ours().X)
    parsed = liac_parse(path, is_sparse)
    calls = [ours, ours, lambda: liac_parse(path, is_sparse), lambda: liac_arrays(parsed, labels)]
    if not is_sparse:
        calls.append(lambda: scipy_arff.loadarff(path))
    first, second, parse, convert, *scipy = best_times(*calls)
    own = min(first, second)
    size, form = megabytes(path.stat().st_size), "sparse" if is_sparse else "dense"
    peers = [seconds(parse), seconds(parse + convert), seconds(scipy[0]) if scipy else None]
    ratios = [ratio(min([parse, *scipy]) / own), ratio(min([parse + convert, *scipy]) / own)]
    return [name, form, size, seconds(own), *peers, *ratios]


def arff_reading(folder):
    mirror = Path(os.environ.get("MLDATA_MIRROR", folder))
    files = [(name, mirror / digest, labels) for name, (digest, labels) in PUBLISHED.items()]
    for name, dataset in [
        ("generated, small", generated(100, 20, 5)),
        ("generated, 17 digits", generated(1_000, 120, 100, digits=17)),
        ("generated, ten times that", generated(10_000, 120, 100, digits=17)),
        ("generated, real values", generated(3_000, 5_000, 100, per_row=75)),
    ]:
        mldata.write(dataset, path := folder / f"{len(files)}.arff")
        files.append((name, path, dataset.Y.shape[1]))
    return Section(
        "Reading ARFF",
        "From a file to a Dataset. liac-arff is timed to its Python lists, and on to X and Y; scipy.io.arff "
        "reads only dense files. Each ratio is to the faster peer. The published files need a mirror folder.",
        Table(
            [
                "file",
                "rows",
                "size",
                "mldata",
                "liac, lists",
                "liac, arrays",
                "scipy",
                "to lists",
                "to arrays",
            ],
            [arff_row(*file) for file in files if file[1].exists()],
        ),
    )


def writing_row(name, dataset, format, folder):
    path = folder / "written"
    if format == "libsvm":
        X, Y = sparse.csr_matrix(dataset.X), sparse.csr_matrix(dataset.Y)

        def peer():
            dump_svmlight_file(X, Y, str(path), multilabel=True)
    else:
        attributes = [(each, "NUMERIC") for each in dataset.feature_names]
        attributes += [(each, ["0", "1"]) for each in dataset.label_names]
        if sparse.issparse(dataset.X):
            rows = sparse.hstack([dataset.X, sparse.csr_array(dataset.Y)], format="lil")
            data = [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]
        else:
            data = [x + y for x, y in zip(dataset.X.tolist(), dataset.Y.tolist(), strict=True)]

        def peer():
            with path.open("w") as stream:
                arff.dump({"relation": "r", "attributes": attributes, "data": data}, stream)

    own, other = best_times(
        lambda: mldata.write(dataset, path, format=format, overwrite=True), peer, rounds=3
    )
    return [name, format, megabytes(path.stat().st_size), seconds(own), seconds(other), ratio(other / own)]


def shapes():
    yield "yeast", mldata.load("yeast")
    yield "dense, 17 digits", generated(5_000, 120, 100, digits=17)
    yield "sparse, small", generated(300, 1_000, 20, per_row=20)
    yield "sparse", generated(3_000, 5_000, 100, per_row=50)
    yield "sparse, ten times that", generated(30_000, 5_000, 100, per_row=50)


def writing(folder):
    return Section(
        "Writing ARFF and LIBSVM",
        "The peers are liac-arff, given ready-made lists, and scikit-learn's `dump_svmlight_file`. "
        "mldata's time includes flushing the file to the disk, and the peers' does not.",
        Table(
            ["data", "format", "size", "mldata", "peer", "ratio"],
            [writing_row(*shape, format, folder) for shape in shapes() for format in ("meka", "libsvm")],
        ),
    )


def libsvm_row(name, dataset, path):
    mldata.write(dataset, path, overwrite=True)
    own, peer = best_times(lambda: mldata.read(path), lambda: load_svmlight_file(path, multilabel=True))
    return [name, megabytes(path.stat().st_size), seconds(own), seconds(peer), ratio(peer / own)]


def libsvm_reading(folder):
    return Section(
        "Reading LIBSVM",
        "The peer is scikit-learn's `load_svmlight_file`, which leaves the labels as tuples.",
        Table(
            ["data", "size", "mldata", "peer", "ratio"],
            [libsvm_row(*shape, folder / "a.svm") for shape in shapes()],
        ),
    )


def first_call(folder):
    path, rows = folder / "yeast.arff", []
    mldata.write(mldata.load("yeast"), path)
    mldata.write(mldata.load("yeast"), svm := folder / "yeast.svm")
    text, pairs, sklearn = repr(str(path)), repr(str(svm)), "from sklearn.datasets import load_svmlight_file"
    for name, code in {
        "`mldata.read`, ARFF": f"import mldata; mldata.read({text})",
        "liac-arff and numpy": f"import arff, numpy; numpy.array(arff.load(open({text}))['data'], float)",
        "scipy.io.arff": f"from scipy.io import arff; arff.loadarff({text})",
        "`mldata.read`, LIBSVM": f"import mldata; mldata.read({pairs})",
        "`load_svmlight_file`": f"{sklearn}; load_svmlight_file({pairs}, multilabel=True)",
        "`mldata describe`, ARFF": command("describe", path),
    }.items():
        wall, peak = fresh_process(code, repeats=3)
        rows.append([name, seconds(wall), megabytes(peak)])
    return Section(
        "A whole process that reads yeast from a file",
        "Start-up and imports are included.",
        Table(["reader", "time", "peak memory"], rows),
    )


def peak_memory(folder):
    real = generated(2_000, 120, 100)
    rows, path = [], folder / "large.arff"
    for name, dataset in {
        "dense, real values": real,
        "dense, nine in ten 0": mldata.Dataset(np.where(real.X > 1.3, real.X.round(1), 0), real.Y),
        "dense, mostly labels": generated(2_000, 10, 500),
        "sparse, counts": mldata.Dataset(generated(2_000, 500, 20, per_row=60).X.sign(), real.Y),
        "sparse, real values": generated(2_000, 50_000, 100, per_row=75),
    }.items():
        mldata.write(dataset, path, format="meka", overwrite=True)
        body = path.read_bytes().partition(b"@data\n")[2]
        copies = 500_000_000 // len(body)
        with path.open("ab") as stream:
            stream.writelines([body] * copies)
        X = dataset.X
        per_copy = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if sparse.issparse(X) else X.nbytes
        size, result = path.stat().st_size, (copies + 1) * (per_copy + 4 * np.prod(dataset.Y.shape))
        wall, peak = fresh_process(f"import mldata; mldata.read({str(path)!r})")
        rows.append(
            [name, *map(megabytes, (size, result, peak)), ratio((peak - result) / size), seconds(wall)]
        )
    return Section(
        "Memory for a large ARFF file",
        "The peak is the whole process's. The ratio is the peak less the result, over the file's size.",
        Table(["rows", "file", "result", "peak", "ratio", "time"], rows),
    )


def extreme(folder):
    mldata.write(generated(500_000, 100_000, 30_000, per_row=40), path := folder / "extreme.txt", format="xc")
    code = f"""
import json, time, mldata
times = {{}}
def timed(step, call, *arguments, **options):
    start = time.perf_counter()
    result = call(*arguments, **options)
    times[step] = time.perf_counter() - start
    return result
ds = timed("read LIBSVM", mldata.read, {str(path)!r}, sparse=True)
timed("describe", mldata.describe, ds)
timed("10 folds", lambda: list(mldata.make_folds(ds, 10)))
timed("write LIBSVM", mldata.write, ds, {str(path)!r}, format="xc", overwrite=True)
timed("write ARFF", mldata.write, ds, {str(folder / "extreme.arff")!r})
back = timed("read ARFF", mldata.read, {str(folder / "extreme.arff")!r}, sparse=True)
assert back.fingerprint == ds.fingerprint
open({str(folder / "times.json")!r}, "w").write(json.dumps(times))
"""
    _, peak = fresh_process(code)
    times = json.loads((folder / "times.json").read_text())
    return Section(
        "500,000 rows, 100,000 features and 30,000 labels",
        f"A {megabytes(path.stat().st_size).text} file with 40 features and 3 labels a row, in one process "
        f"with `sparse=True`. Its peak memory is {megabytes(peak).text}; a dense X would take 400 GB.",
        Table(["step", "time"], [[step, seconds(taken)] for step, taken in times.items()]),
    )


def run():
    for section in (arff_reading, libsvm_reading, writing, first_call, peak_memory, extreme):
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The .* format leaves out")
            result = section(Path(folder))
        yield result
