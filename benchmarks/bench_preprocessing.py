"""Text and picture features, and the datasets that are built with them."""

import csv
import itertools
import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import sparse
from scipy.io import loadmat
from skimage.color import rgb2luv
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import chi2, mutual_info_classif

import mldata
from benchmarks.harness import (
    Section,
    best_time,
    command,
    fresh_process,
    megabytes,
    ratio,
    seconds,
    traced_peak,
)
from mldata._support.tables import Figure, Table
from mldata.formats.reuters import read_documents
from mldata.hub import registry
from mldata.hub.building import builder
from mldata.preprocessing import (
    BagOfWords,
    ChiSquare,
    DocumentFrequency,
    InformationGain,
    TextFeatures,
    block_features,
    information_gain,
    read_pictures,
)

COLUMNS = ["job", "mldata", "peer", "ratio", "mldata's peak", "peer's peak"]
SAMPLED_COLUMNS = 150
PEER_PICTURES = """
import numpy as np
from PIL import Image
from skimage.color import rgb2luv
for path in {}:
    luv = rgb2luv(np.asarray(Image.open(path).convert("RGB")))
    [(b.mean((0, 1)), b.var((0, 1))) for row in np.array_split(luv, 7) for b in np.array_split(row, 7, 1)]
"""


def compare(job, ours, peer=None, *, peer_share=1.0, peaks=True):
    """``peer_share`` is the part of the job that ``peer`` does."""
    mine = best_time(ours, budget=1)
    theirs = peer and best_time(peer, budget=1) / peer_share
    traced = [ours, peer if peer_share == 1 else None]
    memory = [megabytes(traced_peak(call)) if call and peaks else None for call in traced]
    return [job, seconds(mine), theirs and seconds(theirs), theirs and ratio(theirs / mine), *memory]


def files_of(name, role):
    with builder() as job:
        source, paths = job.downloader.first_available(
            name, registry.lineage(registry.find(name))[-1].sources
        )
    return {file.name: path for file, path in zip(source.files, paths, strict=True) if file.role == role}


def peer_text_features(texts, Y):
    counts = TfidfVectorizer(stop_words="english", use_idf=False, norm=None).fit_transform(texts)
    scores = np.max([chi2(counts, y)[0] for y in Y.T], axis=0)
    return TfidfTransformer().fit_transform(counts[:, np.argsort(-scores)[:1000]])


def texts():
    ds, rows = mldata.load("first9"), []
    rng = np.random.default_rng(0)
    # Another language, shorter texts and a larger vocabulary than Reuters has.
    words = np.array(["".join(word) for word in rng.choice(list("абвгдежзиклмнопрстуя"), (200_000, 6))])
    generated = [" ".join(text) + "." for text in words[rng.zipf(1.2, (100_000, 25)) % len(words)].tolist()]
    for title, some in [
        ("100 stories", ds.texts[:100]),
        ("10,377 stories", ds.texts),
        ("103,770 stories", ds.texts * 10),
        ("100,000 short Cyrillic texts", generated),
    ]:
        calls = [
            lambda kind=kind, some=some: kind(stop_words="english").fit_transform(some)
            for kind in (BagOfWords, TfidfVectorizer)
        ]
        rows.append(compare(f"BagOfWords, {title}", *calls, peaks=len(some) < 20_000))
    ours, peer = BagOfWords().fit(ds.texts), TfidfVectorizer(stop_words="english").fit(ds.texts)
    rows.append(
        compare(
            "transform, 10,377 stories",
            lambda: ours.transform(ds.texts),
            lambda: peer.transform(ds.texts),
            peaks=False,
        )
    )
    calls = lambda: TextFeatures().fit_transform(ds.texts, ds.Y), lambda: peer_text_features(ds.texts, ds.Y)
    rows.append(compare("TextFeatures, 10,377 stories", *calls, peaks=False))
    parts = files_of("first9", "documents").values()
    rows.append(
        compare("read the 21,578 stories' SGML", lambda: list(map(read_documents, parts)), peaks=False)
    )
    return Section(
        "Texts",
        "Against scikit-learn's `TfidfVectorizer`; for `TextFeatures`, with its `chi2` for each label. "
        "Peaks leave out Arrow's memory, which holds one batch of texts.",
        Table(COLUMNS, rows),
    )


def selection():
    reuters, rows = mldata.load("first9"), []
    data = {"first9, all words": (BagOfWords().fit_transform(reuters.texts), reuters.Y)}
    data |= {name: mldata.load(name, return_X_y=True) for name in ("medical", "bibtex", "rcv1subset1")}
    for name, (X, Y) in data.items():
        columns = np.linspace(0, X.shape[1] - 1, SAMPLED_COLUMNS).astype(int)
        sample = sparse.csc_matrix(X[:, columns] != 0)
        rows.append(
            compare(
                f"information_gain, {name} ({X.shape[1]:,} x {Y.shape[1]:,})",
                lambda X=X, Y=Y: information_gain(X, Y),
                lambda sample=sample, Y=Y: mutual_info_classif(sample, Y[:, 0], discrete_features=True),
                peer_share=SAMPLED_COLUMNS / X.shape[1] / Y.shape[1],
            )
        )
    X, Y = data["rcv1subset1"]
    rows.append(
        compare("ChiSquare, rcv1subset1", lambda: ChiSquare().fit(X, Y), lambda: [chi2(X, y) for y in Y.T])
    )
    rows.append(compare("DocumentFrequency, rcv1subset1", lambda: DocumentFrequency().fit(X)))
    for combine in ("max", "round_robin"):
        selector = InformationGain(combine=combine)
        rows.append(compare(f"InformationGain, {combine}, rcv1subset1", lambda s=selector: s.fit(X, Y)))
    for title, pair in [
        ("rows", (sparse.vstack([X] * 10), np.tile(Y, (10, 1)))),
        ("labels", (X, np.tile(Y, 10))),
    ]:
        rows.append(
            compare(f"InformationGain, ten times the {title}", lambda p=pair: InformationGain().fit(*p))
        )
    return Section(
        "Choosing features",
        "Against scikit-learn's `mutual_info_classif` on presence, and its `chi2`, for each label. "
        f"The former loops over pairs, so is timed on {SAMPLED_COLUMNS} columns and one label, and scaled.",
        Table(COLUMNS, rows),
    )


def peer_blocks(paths):
    features = []
    for path in paths:
        with Image.open(path) as image:
            luv = rgb2luv(np.asarray(image.convert("RGB")))
        blocks = [block for band in np.array_split(luv, 7) for block in np.array_split(band, 7, axis=1)]
        features.append([(block.mean(axis=(0, 1)), block.var(axis=(0, 1))) for block in blocks])
    return np.array(features)


def pictures(folder):
    named = files_of("image-rebuilt", "pictures")
    paths, rows = list(named.values()), []
    (folder / "scenes").mkdir()
    for name, path in named.items():
        (folder / "scenes" / name).write_bytes(path.read_bytes())
    (table,) = files_of("image-rebuilt", "labels").values()
    peer = best_time(lambda: peer_blocks(paths))
    for job, call in {
        "2,000 pictures, L*u*v*": lambda: block_features(paths),
        "2,000 pictures, uvY": lambda: block_features(paths, space="uvy"),
        "2,000 pictures, two processes": lambda: block_features(paths, n_jobs=2),
        "read_pictures, 2,000 pictures": lambda: read_pictures(folder / "scenes", table, format="csv"),
    }.items():
        mine = best_time(call)
        rows.append([job, seconds(mine), seconds(peer), ratio(peer / mine), None, None])
    with Image.open(paths[0]) as image:
        for size, count in [((32, 32), 200), ((1280, 960), 1), ((4000, 3000), 1)]:
            image.resize(size).save(path := folder / "resized.jpg")
            calls = [lambda f=f, some=[path] * count: f(some) for f in (block_features, peer_blocks)]
            rows.append(compare(f"{count} of {size[0]} x {size[1]} pixels", *calls))
    return Section(
        "Pictures",
        "Against Pillow, scikit-image's `rgb2luv` and numpy's means and variances. "
        "Peaks leave out Pillow's memory.",
        Table(COLUMNS, rows),
    )


def agreement(reference):
    with (reference / "scene-images.csv").open() as file:
        sampled = {int(row["sample_row"]): row["file"] for row in csv.DictReader(file) if row["sample_row"]}
    sample, named = loadmat(reference / "samples" / "image-600.mat"), files_of("image-rebuilt", "pictures")
    published = np.vstack([sample["train_data"], sample["test_data"]])
    X = block_features([named[sampled[row]] for row in range(600)], space="uvy")
    correlations = np.reshape(
        [np.corrcoef(pair)[0, 1] for pair in zip(X.T, published.T, strict=True)], (3, 49, 2)
    )
    groups = [" ".join(pair) for pair in itertools.product("uvY", ["mean", "variance"])]
    return Section(
        "Agreement with the published picture features",
        'Mean correlation of each group\'s 49 columns of `space="uvy"` with 600 published rows of `image`.',
        Table(groups, [[Figure(f"{value:.7f}") for value in correlations.mean(axis=1).ravel()]]),
    )


def whole_processes(folder):
    paths = [str(path) for path in files_of("image-rebuilt", "pictures").values()][:10]
    rows = []
    for job, ours, peer in [
        (
            "ten pictures",
            f"import mldata; mldata.preprocessing.block_features({paths})",
            PEER_PICTURES.format(paths),
        ),
    ]:
        (mine, peak), (theirs, peers_peak) = (fresh_process(code, repeats=3) for code in (ours, peer))
        rows.append(
            [
                job,
                seconds(mine),
                seconds(theirs),
                ratio(theirs / mine),
                megabytes(peak),
                megabytes(peers_peak),
            ]
        )
    for job, code in {
        "mldata fetch --collection reuters, from a mirror": command("fetch", "--collection", "reuters"),
        "mldata fetch image-rebuilt, from a mirror": command("fetch", "image-rebuilt"),
        "load first9 from the cache": "import mldata; mldata.load('first9')",
        "the same with information gain": "import mldata; mldata.load('first9', features='infogain')",
    }.items():
        time, peak = fresh_process(code, env=os.environ | {"MLDATA_HOME": str(folder / "home")})
        rows.append([job, seconds(time), None, None, megabytes(peak), None])
    return Section(
        "Preprocessing in a new process",
        "With imports.",
        Table(COLUMNS, rows),
    )


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield texts()
        yield selection()
        yield pictures(Path(folder))
        if reference := os.environ.get("MLDATA_REFERENCE_DATA"):
            yield agreement(Path(reference))
        yield whole_processes(Path(folder))
