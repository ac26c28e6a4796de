import csv
import json

import numpy as np
import pytest
from scipy import sparse

from mldata._support.atomic import atomic_path, write_text
from mldata._support.columnwise import extremes
from mldata._support.extras import needs
from mldata._support.matrices import to_csr
from mldata._support.tables import Figure, Table
from mldata.errors import MissingExtraError, StorageError

TABLE = Table(
    ["name", "score"], [["=a_b|<i>&\n%", 1234.56789], ["日本", Figure("1 ± 2", best=True)]], digits=2
)


def test_users_text_stays_text_in_every_format():
    assert r"=a\_b\textbar{}\textless{}i\textgreater{}\& \% & 1,234.57 \\" in TABLE.render("latex")
    assert r"\textbf{1 $\pm$ 2}" in TABLE.render("latex")
    assert r"| =a_b\|&lt;i>&amp; % | 1,234.57 |" in TABLE.render("markdown")
    assert "=a_b|&lt;i&gt;&amp;" in TABLE.render("html")
    assert list(csv.reader(TABLE.render("csv").splitlines(True)))[1] == ["'=a_b|<i>&\n%", "1234.56789"]


def test_text_aligns_wide_characters():
    assert TABLE.render().splitlines()[2:] == ["=a_b|<i>& %  1,234.57", "日本           *1 ± 2"]


def test_json_is_strict():
    table = Table(["a", "b"], [[np.int64(3), np.float32("nan")]])
    assert json.loads(table.render("json")) == [{"a": 3, "b": None}]


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "a", "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "a") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    with pytest.raises(StorageError, match="--overwrite"):
        write_text(tmp_path / "a", "new", overwrite=False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_a_tilde_means_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    write_text("~/a", "text")
    assert (tmp_path / "a").read_text() == "text"
    with pytest.raises(StorageError, match="exists"):
        write_text("~/a", "new", overwrite=False)


def test_a_missing_extra_names_the_package():
    with pytest.raises(MissingExtraError, match='pip install "absent"'), needs("absent", "This"):
        __import__("no_such_package")


@pytest.mark.parametrize("order", ["C", "F"])
def test_dense_to_csr_is_scipys(order):
    dense = np.array([[0, 2.5, 0, np.nan], [0, 0, 0, 0], [-1, 0, -0.0, 4]], order=order)
    ours, theirs = to_csr(dense), sparse.csr_array(dense)
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part), strict=True)
    assert to_csr(np.empty((3, 0))).shape == (3, 0)


@pytest.mark.parametrize("store", [np.asarray, to_csr])
def test_the_extremes_of_columns(store):
    nan = np.nan
    X = store(np.array([[2, 0, nan, nan, -1], [3, -4, 5, nan, -2], [7, 6, 8, nan, -3]]))
    np.testing.assert_array_equal(extremes(X), [[2, -4, nan, nan, -3], [7, 6, nan, nan, -1]])
    np.testing.assert_array_equal(extremes(X, skip_nan=True), [[2, -4, 5, nan, -3], [7, 6, 8, nan, -1]])
