"""The one pass that expands the terms, a few rows at a time, into a summary for each fold."""

from collections import defaultdict
from functools import partial

import numpy as np
import pyarrow as pa

from ridgeway.model.encode import encode
from ridgeway.numerics.arrays import Indices
from ridgeway.numerics.folds import Folds
from ridgeway.numerics.summary import Accumulator, Basis, Summary, summarise
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.steps.helpers.placement import RowRole, outcome_columns, target_and_weights
from ridgeway.steps.helpers.results import Preprocessor
from ridgeway.steps.helpers.row_records import NO_FOLD, Split
from ridgeway.steps.helpers.run import Run
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles

_CELLS_AT_ONCE = 2**21


def transform(run: Run) -> None:
    """Set `run.folds`."""
    run.folds = summarise_folds(run.table, run.split, run.preprocessor)


def summarise_folds(table: Table, split: Split, preprocessor: Preprocessor) -> Folds:
    roles = table.schema.roles
    folds = np.where(split.roles <= RowRole.VALIDATION, split.folds, NO_FOLD)
    work = partial(_summarise_partition, roles, preprocessor, _basis(preprocessor))
    columns = preprocessor.encoding.columns + outcome_columns(roles)
    totals: dict[tuple[int, int], Accumulator] = defaultdict(Accumulator)
    for summaries in table.map(work, columns, folds, label="Summarising partitions"):
        for key, summary in summaries.items():
            totals[key].add(summary)
    count = len(totals) // len(folds)
    result = Folds(
        [[totals[repeat, fold].total() for fold in range(count)] for repeat in range(len(folds))],
        split.row_counts.scheme,
    )
    if result.held_variance == 0:
        raise UserError(
            f"{quoted(preprocessor.target)} is the same in every validation row, so models cannot "
            "be compared.\nAdd rows, or change split.folds, split.validation_size or split.seed."
        )
    return result


def _basis(preprocessor: Preprocessor) -> Basis:
    encoding, degree = preprocessor.encoding, max(preprocessor.degrees)
    sources = [*encoding.inputs, *encoding.indicator_columns]
    return Basis(
        inputs=len(encoding.inputs),
        degree=degree,
        indicators=len(encoding.indicator_columns),
        carries_unclipped=1 in preprocessor.degrees and encoding.clip_limits(degree) is not None,
        unpenalized=tuple(i for i, name in enumerate(sources) if name in preprocessor.unpenalized),
    )


def _summarise_partition(
    roles: ColumnRoles,
    preprocessor: Preprocessor,
    basis: Basis,
    batch: pa.RecordBatch,
    folds: Indices,
) -> dict[tuple[int, int], Summary]:
    encoding = preprocessor.encoding
    rows = encode(batch, encoding)
    target, weights = target_and_weights(batch, roles)
    step = max(6 * basis.size, _CELLS_AT_ONCE // basis.size)

    def summary_of(positions: Indices) -> Summary:
        own = rows.take(positions)
        variables = [encoding.prepared(own, basis.degree)]
        if basis.carries_unclipped:
            variables.append(encoding.prepared(own, 1))
        variables += encoding.indicators(own)
        variables.append(
            (np.log if preprocessor.log_target else np.asarray)(target[None, positions])
        )
        return summarise(
            np.concatenate(variables), basis, weights[positions] if roles.weight else None
        )

    summaries = {}
    for repeat, own_folds in enumerate(folds):
        order = np.argsort(own_folds, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(own_folds[order])) + 1):
            if (fold := int(own_folds[positions[0]])) != NO_FOLD:
                total = Accumulator()
                for chunk in np.array_split(positions, -(-len(positions) // step)):
                    total.add(summary_of(chunk))
                summaries[repeat, fold] = total.total()
    return summaries
