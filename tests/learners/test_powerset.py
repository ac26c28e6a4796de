import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from mldata.errors import InputError, LimitError
from mldata.learners import LabelPowerset, RAkEL, memory, multinomial
from mldata.learners.multinomial import Multinomial
from tests.learners.conformance import X_NEW, Y_NEW, Conformance, X, Y


class TestPowerset(Conformance):
    learner = LabelPowerset()


class TestRAkEL(Conformance):
    learner = RAkEL(BernoulliNB(binarize=0.5), k=2, n_models=3)
    least_auc = 0.8


def test_equals_a_classifier_on_numbered_sets():
    peer = LogisticRegression(max_iter=1000).fit(X, Y @ [1, 2, 4, 8])
    sets = peer.classes_[:, None] >> np.arange(4) & 1
    ours = LabelPowerset(LogisticRegression(max_iter=1000)).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X_NEW), peer.predict_proba(X_NEW) @ sets, atol=1e-6)
    np.testing.assert_array_equal(ours.predict(X_NEW) @ [1, 2, 4, 8], peer.predict(X_NEW))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("labels", [1, 2, 4])
def test_the_default_estimator_agrees_with_an_exact_solution(labels, store):
    numbers = 2 ** np.arange(labels)
    peer = LogisticRegression(max_iter=10_000, tol=1e-10).fit(X, Y[:, :labels] @ numbers)
    sets = peer.classes_[:, None] >> np.arange(labels) & 1
    ours = LabelPowerset().fit(store(X), Y[:, :labels])
    np.testing.assert_allclose(ours.predict_proba(X_NEW), peer.predict_proba(X_NEW) @ sets, atol=2e-3)
    runner_up, top = np.sort(peer.predict_proba(X_NEW), axis=1)[:, -2:].T
    clear = X_NEW[top - runner_up > 4e-3]
    assert len(clear) > 0.95 * len(X_NEW)
    np.testing.assert_array_equal(ours.predict(clear) @ numbers, peer.predict(clear))


@pytest.mark.parametrize("classes", [3, 40])
def test_the_default_estimator_reaches_the_optimum_on_sparse_words(classes):
    random = np.random.default_rng(classes)
    words = sparse.csr_array((random.random((300, 500)) < 0.02) * 1.0)
    y = (words @ random.normal(size=(500, classes))).argmax(axis=1)

    def objective(model):
        return log_loss(y, model.predict_proba(words), normalize=False) + (model.coef_**2).sum() / 2

    exact = LogisticRegression(max_iter=10_000, tol=1e-10).fit(words, y)
    assert objective(Multinomial().fit(words, y)) == pytest.approx(objective(exact), rel=2e-5)


def test_the_default_estimator_says_so_when_it_runs_out_of_steps(monkeypatch):
    monkeypatch.setattr(multinomial, "MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning):
        LabelPowerset().fit(X, Y)


def test_equals_scikit_multilearn():
    peer = pytest.importorskip("skmultilearn.problem_transform").LabelPowerset(GaussianNB()).fit(X, Y)
    ours = LabelPowerset(GaussianNB()).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X_NEW), peer.predict_proba(X_NEW).toarray(), atol=1e-9)
    np.testing.assert_array_equal(ours.predict(X_NEW), peer.predict(X_NEW).toarray())


@pytest.mark.parametrize(
    ("n_subsets", "expected"),
    [
        (0, {"": 2, "a": 3, "b": 2, "ab": 2}),
        (1, {"": 2, "a": 3, "b": 3, "ab": 3}),
        (2, {"": 2, "a": 4, "b": 3, "ab": 3}),
    ],
)
def test_a_rare_set_gives_its_rows_to_its_largest_then_commonest_subsets(n_subsets, expected):
    rows = ["", "", "a", "a", "a", "b", "b", "ab", "ab", "abc", "bc", "c"]
    labels = [[letter in row for letter in "abc"] for row in rows]
    learner = LabelPowerset(GaussianNB(), min_count=2, n_subsets=n_subsets).fit(X[:12], labels)
    names = ["".join(np.array(list("abc"))[row == 1]) for row in learner.label_sets_]
    assert dict(zip(names, learner.estimator_.class_count_, strict=True)) == expected


def test_pruning_everything_is_refused():
    with pytest.raises(InputError, match="prunes every set"):
        LabelPowerset(min_count=500).fit(X, Y)


@pytest.mark.parametrize("labels", [slice(1), slice(3)], ids=["two sets", "many sets"])
@pytest.mark.parametrize(
    "estimator", [RidgeClassifier(), OutputCodeClassifier(LogisticRegression(), code_size=9)]
)
def test_scores_come_from_estimators_without_probabilities(estimator, labels):
    scores = LabelPowerset(estimator).fit(X, Y[:, labels]).predict_proba(X_NEW)
    present = Y_NEW[:, labels] == 1
    assert 0 <= scores.min() <= scores[~present].mean() < scores[present].mean() <= scores.max() <= 1


def test_tells_apart_sets_of_many_labels():
    labels = np.eye(100, dtype=int).repeat(2, axis=0)
    assert (
        LabelPowerset(KNeighborsClassifier(1)).fit(X[:200], labels).predict(X[:200]) == labels
    ).mean() > 0.999


def test_too_many_sets_are_refused_before_the_fit(monkeypatch):
    monkeypatch.setattr(memory, "MAX_DENSE_BYTES", 1000)
    with pytest.raises(LimitError, match="Raise min_count"):
        LabelPowerset().fit(X, Y)


def test_rakel_equals_scikit_multilearns_vote_on_the_same_subsets():
    pytest.importorskip("skmultilearn")
    from skmultilearn import cluster, ensemble, problem_transform

    ours = RAkEL(GaussianNB(), k=2, n_models=5).fit(X, Y)
    peer = ensemble.MajorityVotingClassifier(
        problem_transform.LabelPowerset(GaussianNB()),
        cluster.FixedLabelSpaceClusterer(ours.subsets_),
        [True, True],
    )
    np.testing.assert_array_equal(ours.predict(X_NEW), peer.fit(X, Y).predict(X_NEW))


def test_rakel_averages_the_models_that_hold_each_label():
    ours = RAkEL(GaussianNB(), k=2, n_models=5).fit(X, Y)
    answers = np.full((2, 5, *Y_NEW.shape), np.nan)
    for index, subset in enumerate(ours.subsets_):
        model = LabelPowerset(GaussianNB()).fit(X, Y[:, subset])
        answers[0, index][:, subset], answers[1, index][:, subset] = (
            model.predict_proba(X_NEW),
            model.predict(X_NEW),
        )
    scores, votes = np.nanmean(answers, axis=1)
    np.testing.assert_allclose(ours.predict_proba(X_NEW), scores)
    np.testing.assert_array_equal(ours.predict(X_NEW), votes > 0.5)


def subsets(labels, **params):
    return RAkEL(DummyClassifier(), **params).fit(X[:20], np.eye(20, labels)).subsets_


@pytest.mark.parametrize(
    ("labels", "n_models", "count"), [(11, None, 22), (11, 4, 4), (4, 50, 4), (2, None, 1)]
)
def test_subsets_differ_and_cover_every_label(labels, n_models, count):
    drawn = subsets(labels, n_models=n_models)
    assert len(drawn) == len({frozenset(subset) for subset in drawn}) == count
    assert {len(set(subset)) for subset in drawn} == {min(3, labels)}
    assert set(np.concatenate(drawn)) == set(range(labels))


def test_disjoint_subsets_partition_the_labels():
    drawn = subsets(11, disjoint=True)
    assert [len(subset) for subset in drawn] == [3, 3, 3, 2]
    assert sorted(np.concatenate(drawn)) == list(range(11))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_models": 3}, "Raise n_models to 4"),
        ({"disjoint": True, "n_models": 4}, "Leave n_models out"),
        ({"disjoint": "no"}, "True or False"),
    ],
)
def test_rakel_refuses_bad_parameters(params, message):
    with pytest.raises(InputError, match=message):
        subsets(11, **params)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", [LabelPowerset(), RAkEL()])
def test_the_default_estimator_converges_beside_a_large_column(learner):
    def with_noise(features):
        return np.column_stack([features, 1e7 * features[::-1, -1]])

    assert (learner.fit(with_noise(X), Y).predict(with_noise(X_NEW)) != Y_NEW).mean() < 0.1


def test_decision_values_for_pairs_of_classes_are_refused():
    with pytest.raises(InputError, match="one decision value a class"):
        LabelPowerset(SVC(decision_function_shape="ovo")).fit(X, Y).predict_proba(X_NEW)
