import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

import mldata
from mldata.learners import logistic
from mldata.learners.logistic import fit_logistic
from tests.learners.conformance import X, Y


def objective(X, y, weights, intercept, C):
    logits = X @ weights + intercept
    return C * (np.logaddexp(0, logits) - y * logits).sum() + weights @ weights / 2


def exact(X, y, C):
    model = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(X, y)
    return model.coef_[0], model.intercept_[0]


def assert_optimal(X, Y, C=1.0, slack=1e-4):
    weights, intercepts = fit_logistic(X, Y, C=C)
    for y, ours, intercept in zip(Y.T, weights.T, intercepts, strict=True):
        assert objective(X, y, ours, intercept, C) <= objective(X, y, *exact(X, y, C), C) * (1 + slack)


@pytest.mark.parametrize("C", [1e-4, 1, 100])
def test_reaches_the_optimum_of_an_exact_solver(C):
    assert_optimal(X, Y, C)


def test_reaches_it_for_sparse_counts_and_many_rare_labels():
    rng = np.random.default_rng(0)
    counts = sparse.csr_array(rng.geometric(0.3, (400, 60)) * (rng.random((400, 60)) < 0.04) * 1.0)
    labels = (rng.random((400, 70)) < np.geomspace(0.001, 0.5, 70)).astype(np.int32)
    labels[0] = 1
    assert_optimal(counts, labels)


@pytest.mark.parametrize("padding", [0, 200], ids=["dense", "sparse"])
def test_large_units_and_offsets_cost_no_precision(padding):
    scaled = sparse.hstack(
        [sparse.csr_array(X * np.geomspace(1e-2, 1e5, 8)), sparse.csr_array((300, padding))]
    )
    scaled = scaled.toarray()
    dated = scaled.copy()
    dated[:, 3] += 1.7e9
    weights, intercepts = fit_logistic(sparse.csr_array(dated), Y)
    for y, ours, intercept in zip(Y.T, weights.T, intercepts, strict=True):
        assert (
            objective(dated, y, ours, intercept, 1) <= objective(scaled, y, *exact(scaled, y, 1), 1) * 1.001
        )


def test_masks_equal_fitting_on_those_rows_and_columns():
    rng = np.random.default_rng(0)
    rows, columns = rng.random(Y.shape) < 0.6, rng.random((8, 4)) < 0.7
    weights, intercepts = fit_logistic(X, Y, rows=rows, columns=columns)
    assert not weights[~columns].any()
    for label in range(4):
        expected = exact(X[rows[:, label]][:, columns[:, label]], Y[rows[:, label], label], 1)
        np.testing.assert_allclose(weights[columns[:, label], label], expected[0], atol=2e-3)
        assert intercepts[label] == pytest.approx(expected[1], abs=2e-3)


def test_without_features_the_intercept_is_the_log_odds():
    weights, intercepts = fit_logistic(np.zeros((4, 2)), np.array([[1], [0], [0], [0]]))
    assert not weights.any()
    assert intercepts[0] == pytest.approx(np.log(1 / 3))


def test_says_so_when_it_runs_out_of_steps(monkeypatch):
    monkeypatch.setattr(logistic, "MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning):
        fit_logistic(X, Y)


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["emotions", "birds", "flags"])
def test_reaches_it_on_unscaled_real_data(name):
    assert_optimal(*mldata.load(name, return_X_y=True), slack=2e-3)
