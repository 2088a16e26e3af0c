"""Giving each row a role, its folds, and a block for the intervals of scores."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Keys, Mask
from ridgeway.numerics.folds import Scheme
from ridgeway.numerics.intervals import BLOCKS
from ridgeway.numerics.keys import even_cut_points, part_of, scramble
from ridgeway.runtime.errors import UserError, counted, quoted
from ridgeway.settings.automatic import suited_fold_seeds
from ridgeway.settings.rows import OutlierSettings, SplitSettings
from ridgeway.steps.helpers.metrics import data_metrics
from ridgeway.steps.helpers.placement import (
    Purpose,
    RowRole,
    hold_out,
    place_test_rows,
    row_facts,
    shuffled_keys,
)
from ridgeway.steps.helpers.row_counts import count_rows
from ridgeway.steps.helpers.row_records import NO_FOLD, Outliers, Split
from ridgeway.steps.helpers.run import Run
from ridgeway.table.partitions import Table

# Neighbours in time resemble each other, so blocks of time must be long.
_TIME_BLOCKS = 16
_VALIDATION_PARTS = 5


def split(run: Run) -> None:
    """Set `run.split` and `run.row_counts`."""
    run.split = split_rows(run.table, run.outliers, run.settings.outliers, run.settings.split)
    run.row_counts = run.split.row_counts
    run.metrics["data"] = data_metrics(run.row_counts)


def split_rows(
    table: Table, outliers: Outliers, rule: OutlierSettings, settings: SplitSettings
) -> Split:
    facts = row_facts(table, settings)
    is_outlier = np.zeros(table.schema.rows, dtype=bool)
    is_outlier[outliers.rows] = True
    dropped = is_outlier & (rule.scope == "all")
    is_test, ranks = place_test_rows(facts, settings, dropped)
    is_in_folds = (facts.roles <= RowRole.TEST) & ~is_test
    is_fitted = is_in_folds & ~is_outlier
    if not (is_test & ~is_outlier).any() or is_fitted.sum() < 2:
        raise UserError(
            f"Of {counted(table.schema.rows, 'row')}, {is_fitted.sum():,} can train and "
            f"{(is_test & ~is_outlier).sum():,} can test; that takes at least 2 and 1.\n"
            "Add rows, or change split.test_size, split.column or outliers.z."
        )

    roles = facts.roles.copy()
    scheme: Scheme
    seeds: tuple[int, ...] = (0,)
    if settings.folds is None:
        if settings.method == "shuffle":
            rest = np.flatnonzero(is_in_folds & ~dropped)
            ranks = shuffled_keys(rest[np.argsort(ranks[rest])], len(ranks), settings.seed)
        elif settings.method != "time":
            ranks = scramble(facts.keys, settings.seed, Purpose.VALIDATION)
        is_held = hold_out(ranks, is_in_folds & ~dropped, settings.validation_size) & is_in_folds
        _check_validation_set(is_fitted, is_held)
        roles[is_held] = RowRole.VALIDATION
        parts = part_of(ranks, even_cut_points(ranks[is_held & is_fitted], _VALIDATION_PARTS))
        scheme, folds = "holdout", [np.where(is_held, 1 + parts, 0)]
    elif settings.method == "time":
        scheme, folds = (
            "forward",
            [_assign_folds(facts.keys, is_fitted, settings.folds + 1, settings)],
        )
    else:
        automatic = settings.fold_seeds == "auto"
        seeds = suited_fold_seeds(len(roles)) if automatic else tuple(map(int, settings.fold_seeds))
        keys = (scramble(facts.keys, seed, Purpose.FOLDS) for seed in seeds)
        scheme, folds = (
            "rotating",
            [_assign_folds(own, is_fitted, settings.folds, settings) for own in keys],
        )
    roles[is_test] = RowRole.TEST
    roles[is_outlier] = RowRole.OUTLIER
    return Split(
        roles,
        np.where(is_in_folds, folds, NO_FOLD).astype(np.int16),
        _blocks(facts.keys, is_test, is_in_folds, settings),
        count_rows(table.schema, settings, roles, outliers, scheme, seeds),
    )


def _assign_folds(keys: Keys, is_fitted: Mask, parts: int, settings: SplitSettings) -> Indices:
    points = even_cut_points(keys[is_fitted], parts)
    if len(points) + 1 < parts:
        is_grouped = settings.column and settings.method != "column"
        noun = f"distinct {quoted(settings.column)} value" if is_grouped else "row"
        most = len(points) + (settings.method != "time")
        remedy = f"Set split.folds to {most} or fewer" if most > 1 else "Add rows"
        raise UserError(
            f"split.folds is {settings.folds}, but the training rows have only "
            f"{counted(len(points) + 1, noun)}.\n{remedy}, or lower split.test_size."
        )
    return part_of(keys, points)


def _check_validation_set(is_fitted: Mask, is_held: Mask) -> None:
    training, validation = (is_fitted & ~is_held).sum(), (is_fitted & is_held).sum()
    if min(training, validation) < 2:
        raise UserError(
            f"That leaves {training} to train and {validation} to validate; each takes 2 rows.\n"
            "Add rows, change split.validation_size, or set split.folds."
        )


def _blocks(keys: Keys, is_test: Mask, is_in_folds: Mask, settings: SplitSettings) -> Indices:
    """Return blocks of the test rows, and of the others, that keep groups and times whole."""
    if settings.method != "time":
        keys = scramble(keys, 0, Purpose.BLOCKS)
        if min(is_test.sum(), is_in_folds.sum()) > 100 * BLOCKS:
            return (keys % np.uint64(BLOCKS)).astype(np.int16)
    blocks = np.zeros(len(keys), dtype=np.int16)
    for among in (is_test, is_in_folds):
        count = _TIME_BLOCKS if settings.method == "time" else BLOCKS
        blocks[among] = part_of(keys[among], even_cut_points(keys[among], count))
    return blocks
