import numpy as np
import pytest
from scipy import sparse

import mldata
from mldata._support import matrices
from mldata.errors import InputError, IntegrityError, LimitError, UnknownNameError
from mldata.hub import as_dataset
from tests.hub.lab import ARFF, VALUES, X, Y, source, write_spec


def test_yeast_comes_with_the_package(home):
    yeast = mldata.load(" YEAST ")
    assert (yeast.X.shape, yeast.X.dtype, yeast.Y.shape, yeast.Y.dtype) == (
        (2417, 103),
        "f8",
        (2417, 14),
        "i4",
    )
    # As an independent reader measured Mulan's file.
    assert (yeast.Y.sum(), np.count_nonzero(yeast.X), round(yeast.X.sum(), 6)) == (10241, 248950, 15.373083)
    assert yeast.splits["train"].tolist() == list(range(917, 2417))
    assert (yeast.name, yeast.fingerprint) == ("yeast", mldata.info("yeast").fingerprint)
    assert (yeast.texts, yeast.ids, yeast.weights, yeast.hierarchy) == (None, None, None, None)
    assert "Elisseeff and Weston" in yeast.info.citation


@pytest.mark.parametrize("split", [None, "train"])
@pytest.mark.parametrize(
    "options",
    [{"sparse": True}, {"sparse": False}, {"dtype": "float32"}, {"nominal": "codes", "dtype": "f4"}],
)
def test_the_fingerprint_does_not_depend_on_options(lab, server, split, options):
    content = ARFF.replace(b"12.5", b"0.1")
    write_spec(lab, source(server.serve("/a", content), content=content), splits={"train": [0, 3]})
    rows = slice(3 if split else 4)
    expected = mldata.Dataset([[0.1, 0, 1, 0], *X[1:]][rows], Y[rows]).fingerprint
    assert mldata.load("sky", split=split, **options).fingerprint == expected


def test_storage_follows_the_spec_unless_asked(sky, lab, server):
    write_spec(lab, source(f"{server.url}/sky.arff"), values=VALUES | {"sparse": True})
    dataset = mldata.load("sky")
    assert (type(dataset.X), dataset.X.indices.dtype, type(dataset.Y)) == (sparse.csr_array, "i4", np.ndarray)
    assert [type(m) for m in mldata.load("sky", sparse=True, return_X_y=True)] == [sparse.csr_array] * 2
    assert [m.tolist() for m in mldata.load("sky", sparse=False, return_X_y=True)] == [X, Y]


def test_a_dense_result_over_the_limit_is_refused(sky, lab, server, monkeypatch):
    write_spec(lab, source(f"{server.url}/sky.arff"), values=VALUES | {"sparse": True})
    mldata.load("sky")
    monkeypatch.setattr(matrices, "MAX_DENSE_BYTES", 16)
    with pytest.raises(LimitError, match="sparse=True"):
        mldata.load("sky")
    assert mldata.load("sky", sparse=True).Y.nnz == 4


def test_a_split_is_a_dataset_of_its_own():
    whole, test = mldata.load("yeast"), mldata.load("yeast", split="Test")
    assert (test.splits, test.fingerprint) == ({}, whole[:917].fingerprint)
    assert test.fingerprint != whole.fingerprint


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("yaest", {}, "Did you mean 'yeast'"),
        ("corel16k", {}, "is a collection"),
        ("mine.arff", {}, "use mldata.read"),
        ("../registry/yeast", {}, "Unknown dataset"),
        (None, {}, "Unknown dataset"),
        ("yeast", {"split": "validation"}, "Choose from: train, test"),
        ("genbase", {"split": "train"}, "no published split"),
        ("yeast", {"nominal": "ordinal"}, "Choose from: onehot, codes"),
        ("yeast", {"dtype": int}, "float32 or float64"),
    ],
)
def test_mistakes_get_advice(name, options, message):
    with pytest.raises(InputError, match=message):
        mldata.load(name, **options)


def test_values_that_are_not_pinned_are_checked_by_shape(lab, server):
    write_spec(lab, source(server.serve("/a", ARFF)), values=VALUES | {"rows": 5})
    with pytest.raises(IntegrityError, match="rows: expected 5, found 4"):
        mldata.load("sky")


def test_a_name_comes_before_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("yeast", "sky.arff"):
        (tmp_path / name).write_bytes(ARFF)
    assert [len(as_dataset(source)) for source in ("yeast", "sky.arff", tmp_path / "sky.arff")] == [
        2417,
        4,
        4,
    ]
    with pytest.raises(UnknownNameError):
        as_dataset("sky")
