"""Giving each row a role, its folds, and a block for the intervals of scores.

Each of the three takes a byte a row, and no step here holds more than two masks beside them.
"""

from dataclasses import replace

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask
from ridgeway.numerics.uncertainty.intervals import BLOCKS
from ridgeway.numerics.validation.folds import Scheme
from ridgeway.runtime.errors import UserError, counted, quoted
from ridgeway.settings.automatic import suited_fold_seeds
from ridgeway.settings.rows import OutlierSettings, SplitSettings
from ridgeway.steps.helpers.metrics import data_metrics
from ridgeway.steps.helpers.row_records import NO_FOLD, Outliers, Split
from ridgeway.steps.helpers.rows.placement import Placement, Purpose, RowRole, place_rows
from ridgeway.steps.helpers.rows.row_counts import count_rows, tally
from ridgeway.steps.helpers.rows.row_keys import RowKeys
from ridgeway.steps.helpers.run import Run
from ridgeway.steps.remove_outliers import find_outliers
from ridgeway.table.partitions import Table

# Neighbours in time resemble each other, so blocks of time must be long.
_TIME_BLOCKS = 16
_VALIDATION_PARTS = 5


def split(run: Run) -> None:
    """Set `run.split` and `run.row_counts`."""
    cleans_first = run.settings.outliers.scope == "all"
    placed, run.placement = run.placement, None
    if placed is None or cleans_first:
        dropped = run.outliers.rows if cleans_first else None
        placed = place_rows(run.table, run.settings.split, dropped)
    run.split = _split_rows(run.table, placed, run.outliers, cleans_first)
    run.row_counts = run.split.row_counts
    run.metrics["data"] = data_metrics(run.row_counts)


def split_for_final_fit(table: Table, scored: Split, settings: OutlierSettings) -> Split:
    """Return a split in which every usable row trains, with the rule learned again from them all.

    It has one repeat, with fold 0 for each row that trains or is an outlier.
    """
    counts = scored.row_counts
    roles = scored.roles.copy()
    roles[roles <= RowRole.OUTLIER] = RowRole.TRAIN
    folds = np.where(roles == RowRole.TRAIN, np.int8(0), np.int8(NO_FOLD))[None]
    # Twice the allowance, or a wild cell among the test rows would vouch for one among the others.
    outliers = find_outliers(table, roles, counts.features, counts.time_column, settings, slack=2)
    roles[outliers.rows] = RowRole.OUTLIER
    rows, examples = tally(roles, outliers)
    counts = replace(
        counts,
        rows=rows,
        examples=examples,
        outlier_rule=outliers.rule,
        fold_seeds=counts.fold_seeds[:1],
        findings=outliers.findings,
    )
    return Split(roles, folds, scored.blocks, counts)


def _split_rows(table: Table, placed: Placement, outliers: Outliers, cleans_first: bool) -> Split:
    roles, settings = placed.roles, placed.choice.settings
    # Until the end, an outlier among the test rows keeps that role, since it is in no fold.
    is_tested = roles[outliers.rows] == RowRole.TEST
    roles[outliers.rows[~is_tested]] = RowRole.OUTLIER
    fitted = int(np.count_nonzero(roles == RowRole.TRAIN))
    tested = int(np.count_nonzero(roles == RowRole.TEST) - is_tested.sum())
    if fitted < 2 or (settings.test_size and not tested):
        raise UserError(
            f"Of {counted(len(roles), 'row')}, {fitted:,} can train and {tested:,} can test; that "
            "takes at least 2 and 1.\n"
            "Add rows, or change split.test_size, split.column or outliers.z."
        )

    blocks = _blocks(placed.keys, roles, settings)
    scheme: Scheme
    seeds: tuple[int, ...] = (0,)
    if settings.folds is None:
        scheme, repeats = "holdout", [_hold_out_validation_set(placed, cleans_first)]
    elif settings.method == "time":
        scheme, repeats = "forward", [_folds(placed.keys, roles, settings.folds + 1, settings)]
    else:
        given = settings.fold_seeds
        scheme, seeds = "rotating", suited_fold_seeds(len(roles)) if given == "auto" else given
        hashes = (placed.keys.hashed(seed, Purpose.FOLDS) for seed in seeds)
        repeats = [_folds(keys, roles, settings.folds, settings) for keys in hashes]
    folds = repeats[0][None] if len(repeats) == 1 else np.array(repeats)
    np.copyto(folds, NO_FOLD, where=~_is_in_folds(roles))
    roles[outliers.rows] = RowRole.OUTLIER
    return Split(roles, folds, blocks, count_rows(table, placed, outliers, scheme, seeds))


def _is_in_folds(roles: Indices) -> Mask:
    is_in_folds: Mask = roles <= RowRole.OUTLIER
    is_in_folds &= roles != RowRole.TEST
    return is_in_folds


def _folds(keys: RowKeys, roles: Indices, parts: int, settings: SplitSettings) -> Indices:
    is_fitted = roles == RowRole.TRAIN
    if settings.method == "time" and settings.first_fit is not None:
        # A fit to a short past may not have seen every season, and its errors would pick the model.
        folds = keys.parts_after(is_fitted, settings.first_fit, parts - 1)
    else:
        folds = keys.even_parts(is_fitted, parts)
    if (made := int(folds.max(where=is_fitted, initial=0)) + 1) < parts:
        is_grouped = settings.column and settings.method != "column"
        noun = f"distinct {quoted(settings.column)} value" if is_grouped else "row"
        most = made - (settings.method == "time")
        remedy = f"Set split.folds to {most} or fewer" if most > 1 else "Add rows"
        raise UserError(
            f"split.folds is {settings.folds}, but the training rows have only "
            f"{counted(made, noun)}.\n{remedy}, or lower split.test_size."
        )
    return folds


def _hold_out_validation_set(placed: Placement, cleans_first: bool) -> Indices:
    """Give some rows the role VALIDATION, and return their parts from 1, and 0 for the others."""
    roles, settings, ranks = placed.roles, placed.choice.settings, placed.ranks
    among = roles == RowRole.TRAIN if cleans_first else _is_in_folds(roles)
    if settings.method == "shuffle":
        rest = np.flatnonzero(among)
        order = np.argsort(np.concatenate(list(ranks.stretches()))[rest])
        ranks = RowKeys.shuffled(rest[order], len(roles), settings.seed)
    elif settings.method != "time":
        ranks = placed.keys.hashed(settings.seed, Purpose.VALIDATION)
    is_held = ranks.highest(among, settings.validation_size)
    del among
    roles[is_held & (roles == RowRole.TRAIN)] = RowRole.VALIDATION
    training, validation = (
        np.count_nonzero(roles == own) for own in (RowRole.TRAIN, RowRole.VALIDATION)
    )
    if min(training, validation) < 2:
        raise UserError(
            f"That leaves {training} to train and {validation} to validate; each takes 2 rows.\n"
            "Add rows, change split.validation_size, or set split.folds."
        )
    parts = ranks.even_parts(roles == RowRole.VALIDATION, _VALIDATION_PARTS)
    parts += 1
    parts *= is_held
    return parts


def _blocks(keys: RowKeys, roles: Indices, settings: SplitSettings) -> Indices:
    """Return blocks of the test rows, and of the others, that keep groups and times whole."""
    is_test, is_in_folds = roles == RowRole.TEST, _is_in_folds(roles)
    if settings.method != "time":
        keys = keys.hashed(0, Purpose.BLOCKS)
        if min(np.count_nonzero(is_test), np.count_nonzero(is_in_folds)) > 100 * BLOCKS:
            return keys.each(lambda hashes: (hashes % np.uint64(BLOCKS)).astype(np.int8))
    count = _TIME_BLOCKS if settings.method == "time" else BLOCKS
    blocks = keys.even_parts(is_in_folds, count)
    blocks *= is_in_folds
    np.copyto(blocks, keys.even_parts(is_test, count), where=is_test)
    return blocks
