"""The one pass that expands the terms, a few rows at a time, into a summary for each fold."""

from collections import defaultdict
from functools import partial

import numpy as np
import pyarrow as pa

from ridgeway.errors import UserError, quoted
from ridgeway.model.encode import encode
from ridgeway.numerics.arrays import Indices
from ridgeway.numerics.folds import Folds
from ridgeway.numerics.summary import Accumulator, Basis, Summary, summarise
from ridgeway.steps.placement import Role, outcome_columns, target_and_weights
from ridgeway.steps.results import Scaler
from ridgeway.steps.split import NO_FOLD, Split
from ridgeway.table.partitions import Table
from ridgeway.table.schema import Roles

_CELLS_AT_ONCE = 2**21


def summarise_folds(table: Table, split: Split, scaler: Scaler) -> Folds:
    roles = table.schema.roles
    folds = np.where(split.roles <= Role.VALIDATION, split.folds, NO_FOLD)
    work = partial(_summarise_partition, roles, scaler, _basis(scaler))
    columns = scaler.encoding.columns + outcome_columns(roles)
    totals: dict[tuple[int, int], Accumulator] = defaultdict(Accumulator)
    for summaries in table.map(work, columns, folds, label="Summarising partitions"):
        for key, summary in summaries.items():
            totals[key].add(summary)
    count = len(totals) // len(folds)
    result = Folds(
        [[totals[dealing, fold].total() for fold in range(count)] for dealing in range(len(folds))],
        split.account.scheme,
    )
    if result.held_variance == 0:
        raise UserError(
            f"{quoted(scaler.target)} is the same in every validation row, so models cannot be "
            "compared.\nAdd rows, or change split.folds, split.validation_size or split.seed."
        )
    return result


def _basis(scaler: Scaler) -> Basis:
    encoding, degree = scaler.encoding, max(scaler.degrees)
    sources = [*encoding.inputs, *encoding.indicator_columns]
    return Basis(
        inputs=len(encoding.inputs),
        degree=degree,
        indicators=len(encoding.indicator_columns),
        carries_unclipped=1 in scaler.degrees and encoding.clip_limits(degree) is not None,
        unpenalized=tuple(i for i, name in enumerate(sources) if name in scaler.unpenalized),
    )


def _summarise_partition(
    roles: Roles, scaler: Scaler, basis: Basis, batch: pa.RecordBatch, folds: Indices
) -> dict[tuple[int, int], Summary]:
    encoding = scaler.encoding
    rows = encode(batch, encoding)
    target, weights = target_and_weights(batch, roles)
    step = max(6 * basis.size, _CELLS_AT_ONCE // basis.size)

    def summary_of(positions: Indices) -> Summary:
        own = rows.take(positions)
        variables = [encoding.prepared(own, basis.degree)]
        if basis.carries_unclipped:
            variables.append(encoding.prepared(own, 1))
        variables += encoding.indicators(own)
        variables.append((np.log if scaler.log_target else np.asarray)(target[None, positions]))
        return summarise(
            np.concatenate(variables), basis, weights[positions] if roles.weight else None
        )

    summaries = {}
    for dealing, own_folds in enumerate(folds):
        order = np.argsort(own_folds, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(own_folds[order])) + 1):
            if (fold := int(own_folds[positions[0]])) != NO_FOLD:
                total = Accumulator()
                for chunk in np.array_split(positions, -(-len(positions) // step)):
                    total.add(summary_of(chunk))
                summaries[dealing, fold] = total.total()
    return summaries
