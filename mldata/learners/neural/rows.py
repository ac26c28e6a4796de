"""Handing out batches of a dense or sparse feature matrix."""

import numpy as np
import torch

from mldata._support.columnwise import extremes
from mldata._support.matrices import Array, Matrix, stored_values
from mldata.learners.neural.blocks import row_blocks
from mldata.learners.neural.products import Batch, SparseRows

# In a matrix fuller than this, a dense product on one batch is quicker than a sparse one.
_MOST_SPARSE_DENSITY = 0.02
# A new row may lie far outside the training range. This keeps its sums within float32.
_LARGEST_VALUE = 1e12


def feature_scales(X: Matrix) -> Array:
    """Divisors that bring each column into [-1, 1], where the methods' settings work.

    A column that is there already, as in the papers' protocols, stays as it is.
    """
    return np.asarray(np.abs(extremes(X)).max(axis=0, initial=1))


class Rows:
    """The matrix stays where and as it is: only the batch in hand is scaled and sent to the device."""

    def __init__(self, X: Matrix, scales: Array, device: torch.device):
        self.X, self.scales, self.device = X, scales, device
        self.count, self.features = map(int, X.shape)
        self.sparse = stored_values(X).size < _MOST_SPARSE_DENSITY * self.count * self.features

    def __getitem__(self, rows: Array | slice) -> Batch:
        part = self.X[rows]
        if isinstance(part, np.ndarray):
            return self._floats(part / self.scales)
        values = part.data / self.scales[part.indices]
        if not self.sparse:
            return self._floats(type(part)((values, part.indices, part.indptr), shape=part.shape).toarray())
        columns, starts = (torch.tensor(index, device=self.device) for index in (part.indices, part.indptr))
        return SparseRows(columns, starts[:-1], self._floats(values))

    def blocks(self, cells_per_row: int) -> list[slice]:
        """Slices that cover the rows, for work that holds this many cells for each."""
        return row_blocks(self.count, max(cells_per_row, 0 if self.sparse else self.features), self.device)

    def means(self) -> torch.Tensor:
        return self._floats(self.X.mean(axis=0) / self.scales)

    def _floats(self, values: Array) -> torch.Tensor:
        single = torch.from_numpy(values).to(torch.float32, memory_format=torch.contiguous_format)
        return single.clamp_(-_LARGEST_VALUE, _LARGEST_VALUE).to(self.device)
