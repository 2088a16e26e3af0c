"""The one pass that expands the terms, a few rows at a time, into a summary for each fold."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ridgeway.model.design import Design
from ridgeway.model.encode import encode
from ridgeway.model.encoding import Encoding, Rows
from ridgeway.model.summariser import Summariser, seen_from
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.summaries.cross_products import CrossProducts, add
from ridgeway.numerics.summaries.summary import Basis, Summary, merge, summarise
from ridgeway.numerics.target_scale import TargetScale, to_scale
from ridgeway.numerics.validation.effect_folds import EffectFolds, Layout
from ridgeway.numerics.validation.folds import AnyFolds, Scheme
from ridgeway.numerics.validation.level_folds import LevelFolds
from ridgeway.numerics.validation.polynomial_folds import PolynomialFolds
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.runtime.parallel import thread_map
from ridgeway.steps.helpers.effects.steering import steering_of
from ridgeway.steps.helpers.results import Effects, Preprocessor
from ridgeway.steps.helpers.row_records import NO_FOLD, RowRole, Split
from ridgeway.steps.helpers.rows.placement import outcome_columns, target_and_weights
from ridgeway.steps.helpers.run import Run
from ridgeway.table.partitions import Table
from ridgeway.table.schema import ColumnRoles

_CELLS_AT_ONCE = 2**21
_MANY_LEVELS = 900


class _Method(NamedTuple):
    """How to summarise some rows of a fold, how many at once, and how to merge the results."""

    summarise: Callable[[int, Rows, Vector, Vector | None], Any]
    rows_at_once: int
    merge: Callable[[Sequence[Any]], Any]
    is_due: Callable[[Sequence[Any]], bool]


def transform(run: Run) -> None:
    """Set `run.folds`."""
    scheme = run.row_counts.scheme
    run.folds = summarise_folds(run.table, run.split, run.preprocessor, run.effects, scheme)
    if run.folds.held_variance(run.effects.candidates(run.preprocessor)[0]) == 0:
        raise UserError(
            f"{quoted(run.preprocessor.target)} is the same in every validation row, so models "
            "cannot be compared.\nAdd rows, or change split.folds, split.validation_size or "
            "split.seed."
        )


def summarise_folds(
    table: Table, split: Split, preprocessor: Preprocessor, effects: Effects, scheme: Scheme
) -> AnyFolds:
    """Return the summaries of the folds' rows, for polynomials or for effects."""
    each_fold = partial(_each_fold, table, split, preprocessor.encoding, len(effects.fold_seeds))
    if effects.priors is None and not _has_many_levels(preprocessor, effects):
        basis = _basis(preprocessor, effects)
        work = partial(_factor, preprocessor.encoding, basis, effects.target_scale)
        step = max(6 * basis.size, _CELLS_AT_ONCE // basis.size)
        return PolynomialFolds(each_fold(_Method(work, step, merge, _is_wide)), scheme)

    design = preprocessor.design(effects.terms)
    summariser, scales = (
        Summariser(design),
        [*dict.fromkeys([effects.target_scale, effects.baseline_scale])],
    )
    origins = {own: float(to_scale(np.array([preprocessor.target_mean]), own)[0]) for own in scales}
    layout = Layout(
        tuple(summariser.order.tolist()), design.mean, design.scale, (*origins.values(),)
    )
    step = max(2048, _CELLS_AT_ONCE // (3 + design.size - summariser.level_count))

    def summaries(times: Sequence[tuple[int, float] | None]) -> list[list[CrossProducts]]:
        work = partial(_cross_products, summariser, origins, times)
        return each_fold(_Method(work, step, add, _has_two_squares))

    if effects.priors is None:
        return LevelFolds(summaries(()), scheme, layout)
    as_future = []
    if scheme != "rotating" and effects.bends_in(preprocessor.time_input):
        as_future = summaries(
            [preprocessor.time_before(fold) for fold in range(preprocessor.folds)]
        )[0]
    return EffectFolds(summaries(()), scheme, layout, effects.priors, as_future)


def _has_many_levels(preprocessor: Preprocessor, effects: Effects) -> bool:
    """Tell whether a polynomial is quicker fitted from sums by level, and can be."""
    levels = sum(len(kind.shares) for kind in preprocessor.encoding.categories)
    is_plain = preprocessor.degrees == (1,) and not (effects.penalty_factors or effects.signs)
    return is_plain and _MANY_LEVELS < levels < preprocessor.rows / 2


def _basis(preprocessor: Preprocessor, effects: Effects) -> Basis:
    encoding, degree = preprocessor.encoding, max(preprocessor.degrees)
    factors = signs = ()
    if effects.penalty_factors or effects.signs:
        design = Design(encoding, degree, encoding.fill, preprocessor.deviation, effects.terms)
        steering = steering_of(design, effects)
        factors, signs = tuple(steering.factors.tolist()), tuple(steering.signs.tolist())
    return Basis(
        inputs=len(encoding.inputs),
        degree=degree,
        indicators=len(encoding.indicator_columns),
        carries_unclipped=1 in preprocessor.degrees and encoding.clip_limits(degree) is not None,
        factors=factors,
        signs=signs,
        time=preprocessor.time_input,
    )


def _factor(
    encoding: Encoding,
    basis: Basis,
    scale: TargetScale,
    _fold: int,
    rows: Rows,
    target: Vector,
    weights: Vector | None,
) -> Summary:
    variables = [encoding.prepared(rows, basis.degree)]
    if basis.carries_unclipped:
        variables.append(encoding.prepared(rows, 1))
    variables += [*encoding.indicators(rows), to_scale(target, scale)[None]]
    return summarise(np.concatenate(variables), basis, weights)


def _is_wide(parts: Sequence[Summary]) -> bool:
    """Each merge costs a factorisation, so a few summaries wait for one."""
    return sum(part.factor.shape[1] for part in parts) >= 4 * parts[0].basis.size


def _cross_products(
    summariser: Summariser,
    origins: dict[TargetScale, float],
    times: Sequence[tuple[int, float] | None],
    fold: int,
    rows: Rows,
    target: Vector,
    weights: Vector | None,
) -> CrossProducts:
    targets = np.array([to_scale(target, scale) - origin for scale, origin in origins.items()])
    seen = seen_from(summariser.design.encoding, rows, times[fold] if times else None)
    return summariser.summary(seen, targets, np.ones(len(rows)) if weights is None else weights)


def _has_two_squares(parts: Sequence[CrossProducts]) -> bool:
    return sum(part.values.shape[1] for part in parts) >= 2 * len(parts[0].values)


def _each_fold(
    table: Table, split: Split, encoding: Encoding, repeats: int, method: _Method
) -> list[list[Any]]:
    roles = table.schema.roles
    work = partial(_summarise_partition, roles, encoding, method, len(table.partitions) == 1)
    columns = encoding.columns + outcome_columns(roles)
    parts: dict[tuple[int, int], list[Any]] = defaultdict(list)
    per_row = split.roles, split.folds[:repeats]
    for summaries in table.map(work, columns, *per_row, label="Summarising partitions", whole=True):
        for key, summary in summaries.items():
            parts[key] = _with(parts[key], summary, method)
    folds = range(len(parts) // repeats)
    return [[method.merge(parts[repeat, fold]) for fold in folds] for repeat in range(repeats)]


def _with(parts: list[Any], summary: Any, method: _Method) -> list[Any]:
    parts = [*parts, summary]
    return [method.merge(parts)] if method.is_due(parts) else parts


def _summarise_partition(
    roles: ColumnRoles,
    encoding: Encoding,
    method: _Method,
    is_alone: bool,
    batch: pa.RecordBatch,
    row_roles: Indices,
    folds: Indices,
) -> dict[tuple[int, int], Any]:
    rows = encode(batch, encoding)
    target, weights = target_and_weights(batch, roles)
    members = {}
    for repeat, own in enumerate(np.where(row_roles <= RowRole.VALIDATION, folds, NO_FOLD)):
        order = np.argsort(own, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(own[order])) + 1):
            if (fold := int(own[positions[0]])) != NO_FOLD:
                members[repeat, fold] = positions

    def summary_of(key: tuple[int, int]) -> Any:
        parts: list[Any] = []
        for own in np.array_split(members[key], -(-len(members[key]) // method.rows_at_once)):
            summary = method.summarise(
                key[1], rows.take(own), target[own], weights[own] if roles.weight else None
            )
            parts = _with(parts, summary, method)
        return method.merge(parts)

    # Several partitions keep the cores busy by themselves, and a tiny one is not worth a thread.
    is_shared = is_alone and len(rows) > 1_000
    summaries = (
        thread_map(summary_of, list(members), "Summarising folds")
        if is_shared
        else map(summary_of, members)
    )
    return dict(zip(members, summaries, strict=True))
