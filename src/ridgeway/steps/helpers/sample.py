"""A bounded sample of non-test rows, for what cross-products cannot give."""

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.numerics.target_scale import TargetScale, to_scale
from ridgeway.runtime.records import record

_MOST_ROWS = 20_000
_LEAST_ROWS = 2_000
_MOST_CELLS = 10_000_000


@record
class Sample:
    """Some rows, encoded, with the role, folds and block of each. `folds` is (repeats, rows)."""

    row_numbers: Indices
    rows: Rows
    # In the user's units, even when the model takes its log.
    target: Vector
    weights: Vector
    is_training: Mask
    is_outlier: Mask
    folds: Indices
    blocks: Indices


def sample_size(columns: int) -> int:
    """Return the most rows to sample: fewer of a wide table, to bound memory."""
    return int(np.clip(_MOST_CELLS // columns, _LEAST_ROWS, _MOST_ROWS))


def change_of_unit(sample: Sample, old: TargetScale, new: TargetScale) -> float:
    """Return how much more the target varies on the new scale than on the old."""
    if old == new:
        return 1.0
    target = sample.target[~sample.is_outlier & (sample.target > 0)]
    return float(to_scale(target, new).std() / (to_scale(target, old).std() or 1.0)) or 1.0
