"""Jobs of reading, writing, converting and loading."""

from functools import partial

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.io
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import check_X_y

import mldata
from benchmarks.inventory.job import Job
from benchmarks.inventory.sample import LABELS
from mldata import hub

read_table = partial(mldata.read, labels=-LABELS)
read_posts = partial(mldata.read, labels="tags")


def split(frame):
    """What a user of pandas does after reading."""
    return frame.iloc[:, :-LABELS].to_numpy(float, copy=True), frame.iloc[:, -LABELS:].to_numpy(np.int32)


def split_posts(frame):
    tags = frame.tags.str.split("|") if isinstance(frame.tags[0], str) else frame.tags
    return frame.id.tolist(), frame.text.tolist(), MultiLabelBinarizer().fit_transform(tags)


def loadmat(path):
    variables = scipy.io.loadmat(path)
    return variables["data"], (variables["target"].T > 0).astype(np.int32)


def liac(path, **options):
    with path.open(encoding="utf-8") as stream:
        return arff.load(stream, encode_nominal=True, **options)


def as_frame(ds):
    return pd.DataFrame(ds.X, columns=ds.feature_names).join(pd.DataFrame(ds.Y, columns=ds.label_names))


def liac_dump(ds, path):
    attributes = [(name, "NUMERIC") for name in [*ds.feature_names, *ds.label_names]]
    with path.open("w") as stream:
        arff.dump({"relation": "r", "attributes": attributes, "data": np.c_[ds.X, ds.Y].tolist()}, stream)


def writing(format, peer_name, peer, takes="ds"):
    return Job(f"{takes} out", partial(mldata.write, format=format, overwrite=True), peer_name, peer)


def save_npz(ds, path):
    with path.open("wb") as stream:
        sparse.save_npz(stream, sparse.csr_array(ds.X), compressed=False)


JOBS = {
    "Dataset": Job("X Y", mldata.Dataset, "sklearn", partial(check_X_y, multi_output=True)),
    "Dataset, rows": Job("ds", lambda ds: ds[::2]),
    "Dataset, fingerprint": Job("ds", lambda ds: ds.fingerprint),
    "Dataset, convert": Job(
        "ds", lambda ds: ds.convert(sparse=True), "scipy", lambda ds: [*map(sparse.csr_array, (ds.X, ds.Y))]
    ),
    "Dataset, to_pandas": Job("ds", mldata.Dataset.to_pandas, "pandas", as_frame),
    "Dataset, to_arrow": Job("ds", mldata.Dataset.to_arrow, "pyarrow", lambda ds: pa.table(as_frame(ds))),
    "load": Job("name", mldata.load),
    "as_dataset": Job("name", hub.as_dataset),
    "fetch": Job("name", mldata.fetch),
    "info": Job("name", mldata.info),
    "cite": Job("name", hub.cite),
    "list_datasets": Job("", mldata.list_datasets),
    "list_collections": Job("", hub.list_collections),
    "read, ARFF": Job("arff", mldata.read, "liac-arff", liac),
    "read, sparse ARFF": Job("sparse_arff", mldata.read, "liac-arff", partial(liac, return_type=arff.COO)),
    "read, LIBSVM": Job("libsvm", mldata.read, "sklearn", partial(load_svmlight_file, multilabel=True)),
    "read, CSV": Job("csv", read_table, "pandas", lambda path: split(pd.read_csv(path))),
    "read, CSV with decimal commas": Job(
        "comma_csv", read_table, "pandas", lambda path: split(pd.read_csv(path, sep=";", decimal=","))
    ),
    "read, CSV with tags": Job(
        "posts_csv", read_posts, "pandas", lambda path: split_posts(pd.read_csv(path))
    ),
    "read, JSON Lines": Job(
        "jsonl", read_table, "pandas", lambda path: split(pd.read_json(path, lines=True))
    ),
    "read, JSON Lines with tags": Job(
        "posts_jsonl", read_posts, "pandas", lambda path: split_posts(pd.read_json(path, lines=True))
    ),
    "read, Parquet": Job("parquet", read_table, "pandas", lambda path: split(pd.read_parquet(path))),
    "read, xlsx": Job(
        "xlsx",
        read_table,
        "pandas, calamine",
        lambda path: split(pd.read_excel(path, engine="calamine")),
        0.2,
    ),
    "read, MATLAB": Job("mat", mldata.read, "scipy", loadmat),
    "read, npz": Job("npz", mldata.read, "numpy", lambda path: dict(np.load(path))),
    "read, DataFrame": Job("frame", read_table, "pandas", split),
    "write, ARFF": writing("meka", "liac-arff", liac_dump),
    "write, LIBSVM": writing(
        "libsvm",
        "sklearn",
        lambda ds, path: dump_svmlight_file(ds.X, ds.Y, str(path), multilabel=True),
        "sparse_ds",
    ),
    "write, CSV": writing("csv", "pandas", lambda ds, path: as_frame(ds).to_csv(path, index=False)),
    "write, Parquet": writing("parquet", "pandas", lambda ds, path: as_frame(ds).to_parquet(path)),
    "write, npz": writing("npz", "scipy", save_npz),
    "write, MATLAB": writing(
        "mat", "scipy", lambda ds, path: scipy.io.savemat(path, {"X": ds.X, "Y": ds.Y.astype(float)}, False)
    ),
}
