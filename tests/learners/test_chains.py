import numpy as np
import pytest
from scipy import sparse
from sklearn import multioutput
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import BernoulliNB

from mldata.errors import InputError
from mldata.learners import ClassifierChain, EnsembleOfChains
from tests.learners.conformance import X_NEW, Conformance, X, Y

ORDER = [2, 0, 4, 3, 1]
DEPENDENT = np.column_stack([Y, Y[:, 0] & Y[:, 2]])
EXACT = LogisticRegression(tol=1e-10, max_iter=1000)


class TestChain(Conformance):
    learner = ClassifierChain(order="random")


class TestChainOnAnEstimator(Conformance):
    learner = ClassifierChain(BernoulliNB(binarize=0.5), order="random")
    least_auc = 0.8


class TestEnsemble(Conformance):
    learner = EnsembleOfChains(n_chains=2)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("estimator", [None, BernoulliNB()])
def test_equals_scikit_learns_chain(estimator, storage):
    ours = ClassifierChain(estimator, order=ORDER).fit(storage(X), DEPENDENT)
    peer = multioutput.ClassifierChain(estimator or EXACT, order=ORDER).fit(X, DEPENDENT)
    np.testing.assert_allclose(ours.predict_proba(storage(X_NEW)), peer.predict_proba(X_NEW), atol=1e-3)
    np.testing.assert_array_equal(ours.predict(storage(X_NEW)), peer.predict(X_NEW))


def test_an_order_counts_the_labels_that_have_one_class():
    padded = np.column_stack([np.zeros(len(Y)), Y])
    chain = ClassifierChain(order=[3, 0, 1, 4, 2]).fit(X, padded)
    assert chain.order_.tolist() == [3, 1, 4, 2]
    expected = ClassifierChain(order=[2, 0, 3, 1]).fit(X, Y).predict_proba(X_NEW)
    np.testing.assert_array_equal(chain.predict_proba(X_NEW)[:, 1:], expected)


@pytest.mark.parametrize("order", [[0, 1, 2], [0, 1, 2, 2], [1, 2, 3, 4], [0.0, 1.0, 2.0, 3.0], "reverse", 3])
def test_refuses_a_bad_order(order):
    with pytest.raises(InputError, match="order"):
        ClassifierChain(order=order).fit(X, Y)


@pytest.mark.parametrize(("estimator", "method"), [(None, "predict_proba"), (RidgeClassifier(), "predict")])
def test_the_ensemble_is_the_mean_of_scikit_learns_chains(estimator, method):
    ours = EnsembleOfChains(estimator, n_chains=3, bootstrap=False).fit(X, DEPENDENT)
    orders = {tuple(chain.order_) for chain in ours.chains_}
    assert len(orders) == 3
    peers = [
        multioutput.ClassifierChain(estimator or EXACT, order=order).fit(X, DEPENDENT) for order in orders
    ]
    expected = np.mean([getattr(peer, method)(X_NEW) for peer in peers], axis=0)
    np.testing.assert_allclose(ours.predict_proba(X_NEW), expected, atol=1e-3)


def test_each_chain_gets_its_own_sample_of_the_rows():
    chains = EnsembleOfChains(BernoulliNB(), n_chains=4).fit(X, Y[:, :1]).chains_
    counts = np.array([chain.estimators_[0].class_count_ for chain in chains])
    assert (counts.sum(axis=1) == len(Y)).all()
    assert len(set(counts[:, 0])) > 2


@pytest.mark.parametrize("order", [{0, 1}, [True, False], [0, [1]], [0.0, 1.0]])
def test_an_order_is_a_sequence_of_whole_numbers(order):
    with pytest.raises(InputError, match="order must hold each of 0 to 1 once"):
        ClassifierChain(order=order).fit(X, Y[:, :2])
