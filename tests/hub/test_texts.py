import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer

import mldata
from mldata._support.matrices import to_dense
from mldata.errors import InputError
from mldata.formats import reuters
from mldata.hub import cache_keys, texts
from mldata.hub.cache import Cache
from mldata.model_selection import MultilabelKFold, MultilabelShuffleSplit, train_test_split
from mldata.preprocessing import BagOfWords, TextFeatures
from tests.hub.lab import write_spec
from tests.hub.raw import SPLITS, TEXTS, TOPICS, write_news
from tests.preprocessing.corpus import plain_words


@pytest.fixture
def news(lab, server):
    write_news(lab, server)


def cells(dataset):
    return to_dense(dataset.X, "X").tolist()


def test_a_subset_has_the_largest_classes_and_their_stories(news):
    ds, rows = mldata.load("news2"), np.flatnonzero(TOPICS[:, :2].any(axis=1))
    assert len(rows) < len(TOPICS)
    assert (ds.label_names, ds.Y.tolist()) == (["commodity", "energy"], TOPICS[rows, :2].tolist())
    assert (ds.ids, ds.texts) == ([str(row) for row in rows], [TEXTS[row].strip() for row in rows])
    assert ds.splits["test"].tolist() == np.flatnonzero(SPLITS[rows] == "TEST").tolist()
    expected = TfidfVectorizer(analyzer=plain_words, vocabulary=ds.feature_names).fit_transform(ds.texts)
    np.testing.assert_allclose(cells(ds), expected.toarray())


def test_the_corpus_is_parsed_once_and_is_not_a_dataset(news, server, monkeypatch):
    parsed, read_documents = [], reuters.read_documents
    monkeypatch.setattr(reuters, "read_documents", lambda path: parsed.append(path) or read_documents(path))
    mldata.fetch("news2", "news3")
    mldata.load("news3", features="infogain")
    assert (len(parsed), len(server.requests)) == (2, 3)
    assert "news" not in mldata.list_datasets()


@pytest.mark.parametrize("features", [None, "counts", "infogain", "chi2"])
def test_the_labels_of_test_rows_change_no_feature(news, lab, server, features):
    changed = TOPICS.copy()
    changed[SPLITS != "TRAIN"] = [[1, int("w7" in text), 0] for text in np.array(TEXTS)[SPLITS != "TRAIN"]]
    write_news(lab, server, "other", changed)
    for split in (None, "train", "test"):
        one, other = (
            mldata.load(name, split=split, features=features, n_features=6) for name in ("news3", "other3")
        )
        assert (one.feature_names, cells(one)) == (other.feature_names, cells(other))
        assert np.array_equal(one.Y, other.Y) == (split == "train")
    leaky = [TextFeatures(n_features=6).fit(TEXTS, labels).vocabulary_ for labels in (TOPICS, changed)]
    assert leaky[0] != leaky[1]


def test_information_gain_is_fitted_on_the_training_split_alone(news):
    train, test = (
        mldata.load("news3", split=split, features="InfoGain", n_features=5) for split in ("train", "test")
    )
    fitted = TextFeatures(n_features=5).fit(train.texts, train.Y)
    assert cells(test) == fitted.transform(test.texts).toarray().tolist()
    assert train.feature_names == test.feature_names == list(fitted.vocabulary_)


class Spy(BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, Y):
        self.seen.append(X.toarray().tolist())
        self.prior_ = Y.mean(axis=0)
        return self

    def predict_proba(self, X):
        self.seen.append(X.toarray().tolist())
        return np.tile(self.prior_, (X.shape[0], 1))

    def predict(self, X):
        return np.zeros((X.shape[0], len(self.prior_)), dtype=int)


def test_bench_refits_in_each_fold_and_no_test_label_changes_a_feature(news):
    ds = mldata.load("news3")
    folds = mldata.make_folds(ds, 3)

    def features_seen(Y, **options):
        Spy.seen.clear()
        data = mldata.Dataset(
            ds.X, Y, texts=ds.texts, splits=dict(zip(["train", "test"], folds[0], strict=True))
        )
        mldata.benchmark(data, Spy(), features="infogain", n_features=6, **options)
        return list(Spy.seen)

    expected = []
    for train, test in folds:
        fitted = TextFeatures(n_features=6).fit(ds[train].texts, ds.Y[train])
        expected += [fitted.transform(ds[rows].texts).toarray().tolist() for rows in (train, test)]
    assert features_seen(ds.Y, folds=folds) == expected
    flipped = ds.Y.copy()
    flipped[folds[0][1]] ^= 1
    assert features_seen(flipped, protocol="published") == expected[:2]


def test_bench_refuses_folds_over_features_that_saw_labels(news):
    chosen = mldata.load("news3", features="infogain")
    with pytest.raises(InputError, match="leak"):
        mldata.benchmark(chosen, Spy(), folds=3)


@pytest.mark.parametrize(
    "split",
    [
        lambda ds: MultilabelKFold(2).split(ds),
        lambda ds: MultilabelShuffleSplit(2).split(ds, ds.Y),
        lambda ds: train_test_split(ds, stratify=ds.Y),
    ],
)
def test_no_splitter_takes_features_that_saw_labels(news, split):
    assert list(split(mldata.load("news3")))
    with pytest.raises(InputError, match="leak"):
        split(mldata.load("news3", features="infogain"))


@pytest.mark.parametrize("split", [None, "test"])
@pytest.mark.parametrize("features", [None, "infogain"])
def test_the_fingerprint_survives_options_and_last_bits(news, home, split, features, monkeypatch):
    def load(**options):
        return mldata.load("news3", split=split, features=features, **options)

    first = load()
    for options in ({}, {"sparse": True}, {"sparse": False, "dtype": "f4"}, {"nominal": "codes"}):
        assert load(**options).fingerprint == first.fingerprint
    shutil.rmtree(home)
    weighted = BagOfWords._weighted
    monkeypatch.setattr(BagOfWords, "_weighted", lambda *arguments: weighted(*arguments) * (1 + 1e-15))
    assert cells(load()) != cells(first)
    assert load().fingerprint == first.fingerprint


def test_the_fingerprint_follows_texts_labels_and_recipe(news, lab, server):
    write_news(lab, server, "texts", texts=["Zebra " + TEXTS[0], *TEXTS[1:]])
    write_news(lab, server, "labels", np.vstack([1 - TOPICS[:1] | [1, 0, 0], TOPICS[1:]]))
    write_spec(
        lab,
        name="slim",
        values={"rows": 90, "features": 2, "labels": 3, "cardinality": 1},
        derive={"recipe": "most-frequent-features", "from": "news3", "count": 2},
    )
    whole, changed = mldata.load("news3"), mldata.load("news3")
    changed.Y[0] ^= 1
    others = [mldata.load(name) for name in ("texts3", "labels3", "slim")] + [
        mldata.load("news3", **options)
        for options in ({"n_features": 7}, {"split": "test"}, {"features": "counts", "n_features": 8})
    ]
    assert len({ds.fingerprint for ds in [whole, changed, *others]}) == 8
    assert mldata.load("news3", features="tfidf", n_features=8).fingerprint == whole.fingerprint
    assert others[2].fingerprint != mldata.Dataset(others[2].X, others[2].Y).fingerprint


def test_changed_code_is_never_served_from_the_cache(news, tmp_path):
    shutil.copytree(cache_keys._PACKAGE, tmp_path / "mldata", ignore=shutil.ignore_patterns("__pycache__"))
    assert "<number>" in mldata.load("news3").feature_names
    words = tmp_path / "mldata" / "preprocessing" / "words.py"
    words.write_text(words.read_text("utf-8").replace("<number>", "<digits>"), "utf-8")
    code = "import mldata; print(mldata.load('news3').feature_names)"
    assert (
        b"<digits>" in subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).stdout
    )


def test_a_new_recipe_version_fails_a_pinned_spec(news, home, cli, monkeypatch):
    assert cli("registry", "check").out == "2 succeeded (2 pinned), 0 failed.\n"
    assert cli("registry", "check").out == "2 succeeded (2 agrees), 0 failed.\n"
    monkeypatch.setattr(texts, "_RECIPE_VERSION", 2)
    assert "fingerprint: expected" in cli("registry", "check").err


def test_mirror_verify_and_clear(news, home, cli, tmp_path, monkeypatch):
    cli("fetch", "news2")
    assert json.loads(cli("cache", "--json").out)["datasets"].keys() == {"news2"}
    assert cli("cache", "clear", "--unused").out.startswith("Deleted 0 files")
    assert cli("mirror", tmp_path / "mirror").out == "1 succeeded (1 written), 0 failed.\n"
    assert cli("verify").out == "5 files checked, 0 damaged.\n"
    cli("fetch", "news3")
    assert cli("cache", "clear", "news2").out.startswith("Deleted 1 files")
    Cache.current().files("decoded")[0].write_bytes(b"damaged corpus")
    assert cli("verify", "news3").status == 1
    assert cli("cache", "clear", "news3").out.startswith("Deleted 5 files")
    monkeypatch.setenv("MLDATA_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("MLDATA_OFFLINE", "1")
    assert len(mldata.load("news3")) == 90


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("yeast", {"features": "infogain"}, "yeast has no texts.*InformationGain"),
        ("yeast", {"n_features": 5}, "goes with features="),
        ("genbase", {"features": "chi2"}, "no training split"),
        ("first3", {"features": "info-gain"}, "Did you mean 'infogain'"),
    ],
)
def test_mistakes(name, options, message):
    with pytest.raises(InputError, match=message):
        mldata.load(name, **options)


SIZES = [7711, 8750, 9392, 9995, 10208, 10364, 10377]
# The percentage of rows with several labels, as a separate implementation of the recipe measured it.
SEVERAL = [0.73, 1.34, 1.95, 2.61, 4.52, 5.77, 7.44]


def test_the_cards():
    cards = [mldata.info(f"first{labels}") for labels in range(3, 10)]
    assert [card.name for card in cards] == mldata.list_datasets("reuters")
    assert [card.rows for card in cards] == SIZES
    assert all("reconstruction" in card.caveats[0] for card in cards)
    assert "reuters21578" not in mldata.list_datasets()


@pytest.mark.real_data
def test_the_real_subsets():
    subsets = [mldata.load(name) for name in mldata.list_datasets("reuters")]
    assert [len(ds) for ds in subsets] == SIZES
    assert [round(100 * np.mean(ds.Y.sum(axis=1) > 1), 2) for ds in subsets] == SEVERAL
    ds = subsets[-1]
    assert ds.Y.sum(axis=0).tolist() == [3776, 2210, 1781, 1100, 714, 684, 424, 295, 232]
    assert {name: len(rows) for name, rows in ds.splits.items()} == {
        "train": 7068,
        "test": 2745,
        "unused": 564,
    }
    assert ds.texts[0].startswith("BAHIA COCOA REVIEW\nShowers")
    peer = TfidfVectorizer(analyzer=plain_words).fit(ds.texts)
    assert ds.X.shape[1] == round(0.02 * len(peer.idf_))
    kept = np.isin(peer.get_feature_names_out(), ds.feature_names)
    assert peer.idf_[kept].max() <= peer.idf_[~kept].min()
    assert abs(peer.set_params(vocabulary=ds.feature_names).fit_transform(ds.texts) - ds.X).max() < 1e-12


@pytest.mark.real_data
def test_a_cached_load_imports_nothing_slow():
    mldata.fetch("first3", "image-rebuilt")
    code = "import sys, mldata; mldata.load('first3'); mldata.load('image-rebuilt'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"sklearn", "numba", "pyarrow", "PIL", "mldata.hub.manifests"} & set(loaded)
