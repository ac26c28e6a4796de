"""Corners that are easy to get wrong unnoticed: in ARFF, the splitters' options, metrics and n_jobs."""

import inspect
import os
import threading

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import mldata
from mldata import metrics
from mldata.errors import FormatError, InputError
from mldata.learners import LIFT, BinaryRelevance, Boutell
from mldata.model_selection import MultilabelKFold, MultilabelShuffleSplit, train_test_split
from tests.formats.text_files import both_paths, read_text  # noqa: F401
from tests.model_selection.samples import labels

HEADER = "@relation 'r: -C 1'\n@attribute rain {0,1}\n"


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize(
    ("listed", "last"),
    [
        ("{ clear , grey , black }", "black"),
        ("{clear,grey,black\t} ", "black"),
        ("{clear, grey, 'black' }", "black"),
        ("{clear, grey, ' black ' }", " black "),
    ],
)
def test_spaces_around_a_nominal_value_count_only_inside_quotes(tmp_path, listed, last):
    rows = f"1,'{last}'\n0, clear \n{{1 '{last}' }}\n"
    ds = read_text(tmp_path, f"{HEADER}@attribute sky {listed}\n@data\n{rows}", sparse=False)
    assert ds.feature_names == ["sky=clear", "sky=grey", f"sky={last}"]
    assert ds.X.tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 1]]


@pytest.mark.usefixtures("both_paths")
def test_only_a_short_row_at_the_end_is_blamed_on_a_cut(tmp_path):
    text = f"{HEADER}@attribute a real\n@attribute b real\n@data\n" + "1,2,3\n" * 10 + "0,4"
    with pytest.raises(FormatError, match=r"sky\.arff, line 16: .*2 values, but 3 attributes.*cut short"):
        read_text(tmp_path, text, "sky.arff")
    with pytest.raises(FormatError, match=r"line 16: .*2 values, but 3 attributes") as refusal:
        read_text(tmp_path, text + "\n1,2,3\n", "sky.arff")
    assert "cut short" not in str(refusal.value)


def one_of_two_folds(X, Y, **options):
    return next(MultilabelKFold(2, **options).split(X, Y))[1]


def shuffled_half(X, Y, **options):
    return next(MultilabelShuffleSplit(1, test_size=0.5, **options).split(X, Y))[1]


def held_out_half(X, Y, **options):
    return train_test_split(X, Y, np.arange(len(Y)), test_size=0.5, **options)[-1]


@pytest.mark.parametrize("half", [one_of_two_folds, shuffled_half, held_out_half])
class TestEveryOptionOfASplitTakesEffect:
    X = np.arange(80)[:, None] // 2
    # Each label is on 40 rows, and the pair on 20.
    Y = np.array([[1, 1], [0, 0], [1, 0], [0, 1]] * 20)

    def over_seeds(self, half, **options):
        return [half(self.X, self.Y, random_state=seed, **options) for seed in range(10)]

    def test_random_state(self, half):
        first, again = ([tuple(rows) for rows in self.over_seeds(half)] for _ in range(2))
        assert first == again
        assert len(set(first)) == 10

    def test_method(self, half):
        def positives(method):
            return {count for rows in self.over_seeds(half, method=method) for count in self.Y[rows].sum(0)}

        assert positives("balanced") == positives("iterative") == {20}
        assert len(positives("random")) > 1

    def test_order(self, half):
        Y = labels()

        def pair_imbalance(order):
            parts = (Y[half(Y, Y, order=order, random_state=seed)] for seed in range(3))
            return sum(np.square(np.triu(part.T @ part - Y.T @ Y / 2, 1)).sum() for part in parts)

        assert pair_imbalance(2) < 0.6 * pair_imbalance(1)

    def test_duplicates(self, half):
        def copies(**options):
            return {n for rows in self.over_seeds(half, **options) for n in np.bincount(self.X[rows, 0])}

        assert copies(groups="duplicates") == {0, 2}
        assert 1 in copies()


def measure(name, Y, scores):
    function = getattr(metrics, name)
    parameters = inspect.signature(function).parameters
    options = {"k": 3, "propensities": np.linspace(0.1, 1, scores.shape[1])}
    output = scores if "scores" in parameters else scores >= 0.5
    return function(Y, output, **{key: value for key, value in options.items() if key in parameters})


@pytest.fixture(scope="module")
def yeast():
    """The same rows as the loader gives them dense and sparse, and scores for them."""
    dense, sparse = (mldata.load("yeast", split="test", sparse=flag) for flag in (False, True))
    return dense, sparse, np.random.default_rng(0).random(dense.Y.shape)


@pytest.mark.parametrize("name", metrics.names())
def test_every_metric_takes_what_the_loader_returns(yeast, name):
    dense, sparse, scores = yeast
    expected = measure(name, dense.Y.tolist(), scores)
    found = [measure(name, Y, scores) for Y in (dense, dense.Y, sparse, sparse.Y)]
    assert found == pytest.approx([expected] * 4)


def test_the_table_of_labels_takes_sparse_labels(yeast):
    dense, sparse, scores = yeast
    records = metrics.per_label(sparse, scores).records()
    assert records == metrics.per_label(dense, scores).records()
    assert [record["positives"] for record in records] == dense.Y.sum(axis=0).tolist()


@pytest.mark.parametrize(
    "name",
    [name for name in metrics.names() if "scores" in inspect.signature(getattr(metrics, name)).parameters],
)
def test_no_ranking_is_scored_against_labels_that_are_all_absent(name):
    with pytest.raises(InputError, match="nothing to score"):
        measure(name, np.zeros((2, 3), int), np.array([[0.9, 0.4, 0.1], [0.2, 0.7, 0.6]]))


class NotesItsProcess(DummyClassifier):
    def fit(self, X, y):
        self.process_ = os.getpid()
        return super().fit(X, y)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_n_jobs_fits_a_users_estimator_in_other_processes(n_jobs):
    Y = labels(40, 4)
    learner = BinaryRelevance(NotesItsProcess(), n_jobs=n_jobs).fit(Y, Y)
    assert [each.process_ != os.getpid() for each in learner.estimators_] == [n_jobs > 1] * 4


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("learner", [BinaryRelevance, Boutell, LIFT])
def test_n_jobs_fits_the_labels_in_other_threads(learner, n_jobs):
    rng = np.random.default_rng(0)
    # More labels than logistic regression solves in one batch.
    X, Y = rng.normal(size=(30, 3)), rng.integers(0, 2, (30, 70))
    modules, before = set(), threading.getprofile()
    # Only threads that start from here on report their calls.
    threading.setprofile(lambda frame, *_: modules.add(frame.f_globals.get("__name__", "")))
    try:
        learner(n_jobs=n_jobs).fit(X, Y)
    finally:
        threading.setprofile(before)
    assert any(name.startswith("mldata.learners") for name in modules) == (n_jobs > 1)


@pytest.mark.parametrize("last", ["0,4,-", "0,4,1e", "0,4,'x"])
def test_a_file_cut_inside_its_last_value_is_called_so(tmp_path, last):
    header = "@relation 'a: -C 1'\n@attribute y {0,1}\n@attribute p numeric\n@attribute q numeric\n@data\n"
    (path := tmp_path / "cut.arff").write_text(f"{header}1,2,3\n{last}")
    with pytest.raises(mldata.MLDataError, match=r"line 7: .*may be cut short"):
        mldata.read(path)
    path.write_text(f"{header}{last}\n1,2,3")
    with pytest.raises(mldata.MLDataError, match=r"line 6: (?!.*cut short)"):
        mldata.read(path)


def test_an_option_for_files_is_not_dropped_in_silence(cli):
    assert (
        "yeast is a registry dataset, so labels= has no effect"
        in cli("describe", "yeast", "--labels", "3").err
    )
