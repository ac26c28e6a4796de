"""Kernel matrices, as scikit-learn's SVC defines them."""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

from mldata._support.checks import check_number
from mldata._support.matrices import Array, Matrix, row_blocks, stored_values


def kernel_width(gamma: Any, X: Matrix) -> float:
    """``gamma`` as a number. "scale" is 1 / (features x the variance of all cells)."""
    if not (isinstance(gamma, str) and gamma == "scale"):
        return check_number("gamma, unless it is 'scale',", gamma, above=0)
    values, cells = stored_values(X), X.shape[0] * X.shape[1]
    mean = values.sum() / cells
    variance = (np.square(values - mean).sum() + (cells - values.size) * mean**2) / cells
    return float(1 / (X.shape[1] * variance)) if variance else 1.0


def kernel_product(X: Matrix, support: Matrix, coefficients: Array, **kernel: Any) -> Array:
    """``K(X, support) @ coefficients``, a block of rows at a time."""
    product = np.zeros((X.shape[0], coefficients.shape[1]))
    if support.shape[0]:
        for rows in row_blocks(X.shape[0], support.shape[0]):
            product[rows] = kernel_matrix(X[rows], support, **kernel) @ coefficients
    return product


def kernel_matrix(X: Matrix, support: "Matrix | None" = None, **kernel: Any) -> Array:
    """The kernel between the rows of ``X`` and those of ``support``, or else its own."""
    return np.asarray(pairwise_kernels(X, support, filter_params=True, **kernel))
