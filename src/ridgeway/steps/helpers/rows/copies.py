"""Rows that are copies of each other, as when an export was appended twice."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Keys
from ridgeway.numerics.keys import scramble
from ridgeway.steps.helpers.rows.date_order import first_rows
from ridgeway.steps.helpers.rows.groups import Groups, cell_keys, groups_of_keys
from ridgeway.table.partitions import Table

# The share of the rows that must be copies, and how many different targets those must have.
_LEAST_SHARE, _LEAST_TARGETS = 0.1, 20
# Of the rows that repeat another's features, the share that must repeat its target too.
_NEARLY_ALL = 0.9
# Repeats must be this many times commoner than columns that vary freely would make them.
_BEYOND_CHANCE = 10


def content_keys(names: Sequence[str], batch: pa.RecordBatch) -> Keys:
    """Return keys that are equal for rows that are the same in all of these columns."""
    keys = np.zeros(batch.num_rows, dtype=np.uint64)
    for name in sorted(names):
        cells, is_present = cell_keys(batch, name)
        keys = scramble(keys + cells * is_present, 0, 0)
    return keys


def content_groups(table: Table) -> Groups:
    """Return the groups of rows that have the same features."""
    names = table.schema.roles.features
    return groups_of_keys(table.map(partial(content_keys, names), names, label="Counting groups"))


def has_copies(table: Table) -> bool:
    """Tell from the first rows whether many are copies, and not alike by chance or by design."""
    roles = table.schema.roles
    targets, has_target = cell_keys(first_rows(table, [roles.target]), roles.target)
    targets, rows = targets[has_target], int(has_target.sum())
    if not _LEAST_TARGETS <= len(np.unique(targets)) <= (1 - _LEAST_SHARE) * rows:
        return False
    head = first_rows(table, roles.features)
    features = content_keys(roles.features, head)[has_target]
    _, first, counts = np.unique(features + targets, return_index=True, return_counts=True)
    copies, repeats = rows - len(first), rows - len(np.unique(features))
    if copies < max(_LEAST_SHARE * rows, _NEARLY_ALL * repeats):
        return False
    by_chance = rows**2 / 2
    for name in roles.features:
        sizes = np.unique(content_keys([name], head), return_counts=True)[1]
        by_chance *= float(np.sum((sizes / sizes.sum()) ** 2))
    is_varied = len(np.unique(targets[first[counts > 1]])) >= _LEAST_TARGETS
    return is_varied and copies > _BEYOND_CHANCE * by_chance
