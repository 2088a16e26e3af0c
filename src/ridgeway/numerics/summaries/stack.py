"""Several wide summaries side by side, read in place. Each training set would copy them all."""

from collections.abc import Sequence

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, cached_rows
from ridgeway.numerics.moments import Moments
from ridgeway.numerics.summaries.summary import Summary, change_of_scale


class Stack:
    """The factor that summaries of degree 1 would have together, if standardised by `moments`."""

    def __init__(self, parts: Sequence[Summary], moments: Moments) -> None:
        self._factors = [part.factor for part in parts]
        # Each is (parts, variables), with the constant first.
        self._slopes, self._offsets = changes = np.zeros((2, len(parts), len(parts[0].factor)))
        changes[:, :, 1:] = np.swapaxes([change_of_scale(part, moments) for part in parts], 0, 1)
        self._slopes[:, 0] = 1.0
        ends = np.cumsum([factor.shape[1] for factor in self._factors]).tolist()
        self._spans = [slice(*own) for own in zip([0, *ends], ends, strict=False)]
        self.shape = len(self._factors[0]), ends[-1]
        # Each part's constant, in its own columns.
        self._ones = np.zeros((len(parts), ends[-1]))
        for ones, span, factor in zip(self._ones, self._spans, self._factors, strict=True):
            ones[span] = factor[0]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Indices | slice) -> Matrix:
        block: Matrix = self._offsets[:, rows].T @ self._ones
        for span, factor, slopes in zip(self._spans, self._factors, self._slopes, strict=True):
            block[:, span] += factor[rows] * slopes[rows, None]
        return block

    def __matmul__(self, columns: Matrix) -> Matrix:
        given = np.ascontiguousarray(columns.reshape(len(columns), -1))
        product = (self._ones @ given).T @ self._offsets
        for rows in cached_rows(len(self), len(product) * len(self._spans), least=256):
            parts = np.empty((len(self._spans), rows.stop - rows.start, len(product)))
            for part, span, factor in zip(parts, self._spans, self._factors, strict=True):
                np.matmul(factor[rows], given[span], out=part)
            product[:, rows] += (self._slopes.T[rows, None] @ parts.swapaxes(0, 1))[:, 0].T
        return np.asarray(product.T.reshape(len(self), *columns.shape[1:]))
